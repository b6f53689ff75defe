import { session } from "../api.js";
import { button, h, redraw, select } from "../dom.js";
import { ago, count } from "../format.js";
import { t } from "../i18n.js";
import { ask, watch } from "../live.js";
import { drawMarkers } from "../map/cases.js";
import { map, overview, pageLayer } from "../map/map.js";
import { ownerSelect } from "../people.js";
import { row } from "../rows.js";

const COUNTS = ["open", "urgent", "waiting", "mine", "offered"];
const UNFILTERED = { status: "open", owner: "", incident: "", q: "" };
// Kept while a case is open, so that going back finds the same list.
let filter = UNFILTERED;
let cursors = [];
let view;

export function showIncident(incident) {
  filter = { ...UNFILTERED, status: "all", incident };
  cursors = [];
  location.hash = "#/queue";
}

/** Rows are kept and moved, not made again, so the focus and the scroll position stay. */
function arrange(list, cases) {
  const focused = document.activeElement;
  const old = new Map([...list.children].map((line) => [line.dataset.id, line]));
  const wanted = new Set(cases.map((item) => item.id));
  for (const [id, line] of old) if (!wanted.has(id)) line.remove();
  cases.forEach((item, index) => {
    const line = old.get(item.id) ?? h("li", { "data-id": item.id });
    redraw(line, [item, ago(item.created_at)], () => row(item));
    if (list.children[index] !== line) list.insertBefore(line, list.children[index] ?? null);
  });
  if (document.activeElement === document.body && focused.isConnected) focused.focus({ preventScroll: true });
}

function highlight(event) {
  const id = event.target.closest("li")?.dataset.id;
  for (const sign of document.querySelectorAll(".pin[data-case]")) {
    sign.classList.toggle("lit", sign.dataset.case === id);
  }
}

export function queuePage({ signal }) {
  const markers = pageLayer(signal);
  const counts = h("dl.counts");
  const list = h("ol.rows", { "aria-label": t("queue"), onfocusin: highlight, onpointerover: highlight });
  const empty = h("p.empty", t("loading"));
  const scroller = h("div.scroller", list, empty);
  const pager = h("div.pager");
  let marked, typing;

  function turn(to) {
    cursors = to;
    scroller.scrollTop = 0;
    ask({ ...filter, cursor: cursors.at(-1) });
  }
  function change(changes) {
    filter = { ...filter, ...changes };
    turn([]);
  }
  function search(event) {
    clearTimeout(typing);
    if (!event.isComposing) typing = setTimeout(() => change({ q: event.target.value.trim() }), 250);
  }

  if (view) map.setView(...view, { animate: false });
  signal.addEventListener("abort", () => {
    if (markers.getLayers().length > 1) view = [map.getCenter(), map.getZoom()];
  });
  turn(cursors);
  watch((data) => {
    redraw(counts, data.counts, () => COUNTS.map((name) =>
      h(`div.${name}`, h("dt", t(`count.${name}`)), h("dd", count(data.counts[name])))));
    arrange(list, data.cases);
    empty.hidden = data.cases.length > 0;
    empty.textContent = data.problem ?? t("noCases");
    redraw(pager, [cursors, data.next_cursor, data.cases.length], () => [
      h("span.muted", t("pageOf", { page: cursors.length + 1, n: data.cases.length })),
      button(t("previous"), () => turn(cursors.slice(0, -1)), { class: "push", disabled: !cursors.length, "data-key": "[" }),
      button(t("next"), () => cursors.at(-1) !== data.next_cursor && turn([...cursors, data.next_cursor]),
        { disabled: !data.next_cursor, "data-key": "]" }),
    ]);
    const signature = JSON.stringify(data.cases.map((item) => [item.id, item.kind, item.point, item.text]));
    if (signature === marked) return;
    drawMarkers(markers, data.cases);
    if (!marked && !view) overview(markers.getLayers().map((marker) => marker.getLatLng()));
    marked = signature;
  }, signal);

  const statuses = [["open", t("count.open")], ["completed", t("completed")], ["all", t("all")]];
  const owners = [["", t("anyOwner")], [session.name, t("count.mine")], ["system", t("system")]];
  return [
    h("h1.unseen", t("queue")),
    counts,
    h("div.filters", { role: "search" },
      h("input", {
        type: "search", value: filter.q, placeholder: t("searchHint"), "aria-label": t("search"),
        maxlength: 100, "data-key": "/", oninput: search, oncompositionend: search,
      }),
      select({ "aria-label": t("show"), onchange: (e) => change({ status: e.target.value }) }, statuses, filter.status),
      ownerSelect({ "aria-label": t("owner"), onchange: (e) => change({ owner: e.target.value }) }, owners, { chosen: filter.owner }),
      filter.incident && button(t("oneIncident"), (event) => {
        event.target.remove();
        change({ incident: "" });
      })),
    scroller,
    pager,
  ];
}
