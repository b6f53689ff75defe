// A case in brief. Each colour comes with a shape and a word.
import { h } from "./dom.js";
import { ago, owner, time } from "./format.js";
import { lang, t, term } from "./i18n.js";

export const SIGNS = { life: "✚", urgent: "▲", review: "◆", routine: "●" };

export const caseLink = (item) => `#/cases/${encodeURIComponent(item.id)}`;

export const kindBadge = (kind) =>
  h(`span.kind.${kind}`, h("span", { "aria-hidden": "true" }, SIGNS[kind]), term("kind", kind));

export const tags = (item) => [
  item.alarm_at && h("span.tag.alarm", t("unacknowledged")),
  item.alarm_at && item.escalated_to && h("span.tag.warn", t("escalatedTo", { to: item.escalated_to })),
  item.unread && h("span.tag.info", t("unread")),
  item.offered_to && h("span.tag.info", t("offeredTo", { to: owner(item.offered_to) })),
  item.incident_size > 1 && h("span.tag", t("incidentOf", { n: item.incident_size })),
  !item.point && h("span.tag.warn", t("noPlace")),
  item.completed_at && h("span.tag.done", "✓ ", t("completed")),
];

export const row = (item) =>
  h(`a.row.${item.kind}`, { href: caseLink(item) },
    h("span.row-kind", kindBadge(item.kind), h("span.number", `#${item.number}`)),
    h("span.row-main",
      h("span.row-head", h("strong", item.road_name || t("noRoad")), tags(item)),
      h("span.row-text", item.text || t("noText")),
      h("span.row-why", item.because?.[lang])),
    h("span.row-side",
      h("strong", term("state", item.state)),
      h("span", owner(item.owner)),
      h("time", { datetime: item.created_at, title: time(item.created_at) }, ago(item.created_at))));
