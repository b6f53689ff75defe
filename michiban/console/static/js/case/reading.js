// What a case says: the report, the reasons, the facts and the history.
import { button, card, h } from "../dom.js";
import { owner, time, title } from "../format.js";
import { t, term } from "../i18n.js";
import { showIncident } from "../pages/queue.js";
import { kindBadge, row, tags } from "../rows.js";

export function heading(item) {
  const pairs = [
    [t("state"), term("state", item.state)],
    [t("owner"), owner(item.owner)],
    [t("decision"), term("action", item.action)],
    [t("received"), `${time(item.created_at)} ${term("origin", item.origin)}`],
    item.crew && [t("crew"), item.crew],
  ];
  return [
    h("div.case-title",
      h("a.back", { href: "#/queue" }, "‹ ", t("queue")), kindBadge(item.kind), h("h1", title(item)), tags(item)),
    h("dl.standing", pairs.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value)))),
  ];
}

export function report({ report: said, question }) {
  const details = [
    said.status && term("status", said.status),
    (said.valid_from || said.valid_to) && `${t("period")} ${time(said.valid_from)} – ${time(said.valid_to)}`,
    said.placed && t("placedByPerson"),
  ];
  return [
    card(t("report"),
      h("p.report-text", said.text || t("noText")),
      h("p.muted", details.filter(Boolean).join(" ・ "))),
    question && h("section.card.question", h("h2", t("toDecide")), h("p", question)),
  ];
}

export const why = ({ rule, profile }) =>
  card([t("why"), h("small", `${profile.id} v${profile.version}`)],
    rule.because && h("p", h("strong", rule.because)),
    h("p.rule", rule.sentence.replace(/。(?=[^」）])/g, "。\n")));

const sourceName = (source) =>
  typeof source === "string" ? source : [source?.attribution ?? source?.name, source?.date].filter(Boolean).join(" ");

export function facts(item) {
  const sources = [...new Set(item.facts.map((fact) => sourceName(fact.source)).filter(Boolean))];
  return [
    item.missing.length > 0 && h("section.card.missing",
      h("h2", "▲ ", t("missing"), h("small", t("missingHint"))),
      h("dl.pairs", item.missing.map((gap) => [h("dt", gap.label), h("dd", { title: gap.detail }, gap.sentence)]))),
    item.facts.length > 0 && card(t("facts"),
      h("dl.pairs", item.facts.map((fact) =>
        [h("dt", fact.label), h("dd", { title: sourceName(fact.source) }, fact.sentences.map((each) => h("p", each)))])),
      sources.length > 0 && h("details", h("summary", t("source")), sources.map((name) => h("p.muted", name)))),
  ];
}

export function answerOptions(answer) {
  if (answer.options?.length) return answer.options;
  return typeof answer.value === "boolean" ? [{ value: true, label: t("yes") }, { value: false, label: t("no") }] : [];
}

const answerWords = (answer, value) =>
  answerOptions(answer).find((option) => String(option.value) === String(value))?.label ?? String(value);

export const answers = (item) =>
  card([t("answers"), h("small", item.model)],
    item.answers.length === 0 && h("p.caution", "▲ ", t("noAnswers")),
    h("dl.pairs.answers", item.answers.map((answer) => [
      h("dt", answer.label),
      h("dd",
        h(answer.corrected == null ? "strong" : "s", answerWords(answer, answer.value)), " ",
        answer.p != null && h("small", t("likelihood", { n: Math.round(answer.p * 100) })), " ",
        answer.corrected != null && h("span.tag.info", t("correctedTo", { value: answerWords(answer, answer.corrected) }))),
    ])));

export const related = (item) =>
  item.related.length > 0 && card([t("related"), h("small", t("relatedHint"))],
    h("ol.rows", item.related.map((other) => h("li", row(other)))),
    button(t("showInQueue"), () => showIncident(item.incident)));

function particulars({ kind, data }) {
  const words = kind === "state" ? (name) => term("state", name) : owner;
  return [
    data.to && [data.from, data.to].filter(Boolean).map(words).join(" → "),
    data.action && term("action", data.action),
    data.at && time(data.at),
    data.accepted_by, data.authority, data.crew, data.text, data.note,
  ].filter(Boolean).join(" ・ ");
}

export const history = (item) =>
  h("ol.history", item.history.toReversed().map((event) =>
    h("li",
      h("time", { datetime: event.at }, time(event.at)),
      h("span", h("strong", term("event", event.kind)), " ", particulars(event)),
      h("span.muted", owner(event.by)))));
