// Unacknowledged alarms, pinned above every page.
import { casePath, mayChange, post } from "./api.js";
import { button, byId, h, redraw, toast } from "./dom.js";
import { ago, count, title } from "./format.js";
import { t } from "./i18n.js";
import { refresh } from "./live.js";
import { caseLink, kindBadge } from "./rows.js";
import { sound } from "./sound.js";

const SHOWN = 2;
// An alarm that has just slid under the pointer has not been read.
const STEADY_MS = 500;
let order = "";
let movedAt = 0;

async function acknowledge(item) {
  if (performance.now() - movedAt < STEADY_MS) return;
  try {
    await post(casePath(item.id, "acknowledge"));
    toast(`${title(item)}: ${t("saved")}`);
  } catch (error) {
    toast(error.message, { failed: true });
  }
  refresh();
}

const line = (item) =>
  h("li",
    h("a", { href: caseLink(item) }, kindBadge(item.kind), h("strong", title(item)), h("span.clip", item.text)),
    item.escalated_to && h("span.tag.warn", t("escalatedTo", { to: item.escalated_to })),
    h("time", ago(item.alarm_at)),
    mayChange() && button(t("acknowledge"), () => acknowledge(item), {
      "data-id": item.id, "aria-label": `${t("acknowledge")} ${title(item)}`,
    }));

export function showAlarms({ alarms, counts }) {
  const life = alarms.some((item) => item.kind === "life");
  sound("life", life);
  sound("urgent", alarms.length > 0 && !life);
  document.title = `${counts.alarms ? `(${counts.alarms}) ▲ ` : ""}${t("product")}`;

  const bar = byId("alarms");
  if (!bar.firstChild) bar.append(h("h2", { role: "alert" }), h("ul"));
  bar.hidden = alarms.length === 0;
  const shown = alarms.slice(0, SHOWN);
  const ids = shown.map((item) => item.id).join();
  if (order && ids !== order) movedAt = performance.now();
  order = ids;
  redraw(bar.firstChild, counts.alarms, () => t("alarms", { n: count(counts.alarms) }));
  redraw(bar.lastChild, shown.map((item) => [item, ago(item.alarm_at)]), () => shown.map(line));
}
