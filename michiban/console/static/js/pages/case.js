// One case. Its parts are drawn again only when they change, and its forms never.
import { casePath, get, mayChange, post, session } from "../api.js";
import * as dialogs from "../case/dialogs.js";
import * as reading from "../case/reading.js";
import { button, byId, card, field, fill, h, redraw, toast } from "../dom.js";
import { form } from "../form.js";
import { fromJst } from "../format.js";
import { lang, t } from "../i18n.js";
import { refresh } from "../live.js";
import { drawCase } from "../map/cases.js";
import { aim, pageLayer } from "../map/map.js";
import { noticeItem, noticesOf } from "../notices.js";
import { placer } from "../placer.js";
import { every } from "../poll.js";

// A note half written survives a look at another case.
const drafts = new Map();

function noteForm(id, act) {
  async function send({ text, at, crew }, element) {
    await act("notes", { text, at: fromJst(at), crew });
    drafts.delete(id);
    element.reset();
  }
  const text = h("textarea", {
    name: "text", rows: 2, required: true, "data-key": "n", oninput: () => drafts.set(id, text.value),
  });
  text.value = drafts.get(id) ?? "";
  return form({ label: t("addNote"), send },
    field(t("note"), text),
    h("div.inline",
      field(t("crew"), h("input", { name: "crew" })),
      field(t("noteTime"), h("input", { name: "at", type: "datetime-local" }))));
}

function placeForm(item, act, box, pageSignal) {
  if (box.firstChild) return box.querySelector("input").focus();
  const ending = new AbortController();
  const end = () => ending.abort();
  pageSignal.addEventListener("abort", end);
  ending.signal.addEventListener("abort", () => fill(box));
  const road = h("input", { name: "road_name", value: item.road_name });
  let geometry;
  function onChoose(shape, candidate) {
    geometry = shape;
    if (candidate?.kind === "road") road.value = candidate.name;
  }
  async function send({ road_name }) {
    if (!geometry) throw new Error(t("placeHint"));
    await act("place", { geometry, road_name });
    end();
  }
  const suggest = `console/api/cases/${encodeURIComponent(item.id)}/places`;
  fill(box, card(t("place"), form({ label: t("placeSave"), send, extra: button(t("cancel"), end) },
    placer({ signal: ending.signal, onChoose, suggest }), field(t("roadName"), road))));
  box.querySelector("input").focus();
}

export function casePage({ signal, id }) {
  const layer = pageLayer(signal);
  const parts = ["report", "why", "facts", "answers", "related", "history"];
  const boxes = Object.fromEntries(parts.map((name) => [name, h("div")]));
  const heading = h("div", t("loading"));
  const actions = h("div.buttons.actions");
  const problem = h("p.problem", { role: "alert" });
  const placing = h("div");
  const notices = h("div");
  const body = h("div.case-body", { hidden: true },
    placing, boxes.report, boxes.why, boxes.facts, boxes.answers, boxes.related, notices,
    card(t("history"), mayChange() && noteForm(id, act), boxes.history));
  let item, mapped, aimedAt;

  async function act(verb, values) {
    try {
      await post(casePath(id, verb), values);
      toast(t("saved"));
    } finally {
      job.now();
      refresh();
    }
  }

  function buttons() {
    if (!mayChange()) return null;
    const mine = item.owner === session.name;
    const offered = item.offered_to === session.name;
    const free = item.owner === "system" || item.owner.startsWith("queue:");
    const steps = [
      [item.alarm_at, "acknowledge", "a", () => act("acknowledge"), "danger"],
      [!item.alarm_at && item.unread && mine, "markRead", "a", () => act("acknowledge")],
      [offered, "accept", "c", () => act("accept"), "primary"],
      [!mine && !offered && free, "claim", "c", () => act("claim"), "primary"],
      [!mine && !offered && !free, "takeOver", null, () => dialogs.takeOver(item, act)],
      [item.review_id && item.review_actions.length, "resolve", "r", () => dialogs.resolve(item, act, () => item)],
      [item.next_states.length, "moveState", "s", () => dialogs.moveState(item, act)],
      [!item.completed_at, "handOver", "h", () => dialogs.handOver(item, act)],
      [true, "place", "m", () => placeForm(item, act, placing, signal)],
      [true, "group", "g", () => dialogs.group(item, act)],
      [item.incident_size > 1, "ungroup", null, () => act("ungroup")],
      [item.has_callback, "callback", "t", () => dialogs.callback(item)],
      [mine && !item.completed_at, "release", null, () => act("release")],
    ];
    return steps.filter(([possible]) => possible).map(([, word, key, work, look]) =>
      button([t(word), key && h("kbd", { "aria-hidden": "true" }, key)], async () => {
        try {
          await work();
        } catch (error) {
          toast(error.message, { failed: true });
        }
      }, { class: look, "data-key": key, "aria-keyshortcuts": key }));
  }

  async function showOnMap() {
    const version = JSON.stringify([item.decision_id, item.point]);
    if (version === mapped) return;
    const shapes = await get(`console/api/cases/${encodeURIComponent(id)}/map`).catch(() => null);
    if (!shapes || signal.aborted) return;
    mapped = version;
    drawCase(layer, shapes);
    if (aimedAt !== String(item.point)) aim(layer.getBounds());
    aimedAt = String(item.point);
  }

  async function showNotices() {
    const found = await noticesOf({ case: id }).catch(() => null);
    if (found) redraw(notices, found, () => found.notices.length > 0 && card(t("notices"),
      h("ol.notices", found.notices.map((each) => noticeItem(each, job.now, { withCase: false }))),
      found.next_cursor && h("a", { href: `#/notices/${encodeURIComponent(id)}` }, t("showAll"))));
  }

  const job = every(2, async () => {
    try {
      item = await get(casePath(id), { lang });
    } catch (error) {
      if (!item) fill(heading);
      redraw(problem, error.message, () => (item ? t("stale") : error.message));
      return;
    }
    if (signal.aborted) return;
    redraw(problem, null, () => null);
    body.hidden = false;
    redraw(heading, item, () => reading.heading(item));
    redraw(actions, item, buttons);
    for (const name of parts) {
      const fresh = h("div", reading[name](item));
      redraw(boxes[name], fresh.textContent, () => [...fresh.childNodes]);
    }
    await Promise.all([showOnMap(), mayChange() && showNotices()]);
  });
  byId("map-side").classList.add("of-case");
  signal.addEventListener("abort", () => {
    job.stop();
    byId("map-side").classList.remove("of-case");
  });
  return [h("div.case-head", heading, problem, actions), body];
}
