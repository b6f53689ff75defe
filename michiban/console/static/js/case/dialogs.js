// The steps on a case that need more than one press. `act(verb, body)` sends one.
import { casePath, get } from "../api.js";
import { askDialog, showDialog } from "../dialog.js";
import { field, fill, h, select } from "../dom.js";
import { time, title } from "../format.js";
import { t, term } from "../i18n.js";
import { ownerSelect } from "../people.js";
import { answerOptions } from "./reading.js";

const named = (word, item) => `${t(word)} — ${title(item)}`;
const noteField = (label = t("note")) => field(label, h("textarea", { name: "note", rows: 2 }));
const choice = (name, value, label, hint) =>
  h("label.choice", h("input", { type: "radio", name, value, required: true }), h("strong", label), hint && h("small", hint));

export function resolve(item, act, latest) {
  const lists = item.answers.filter((answer) => answerOptions(answer).length).map((answer) => {
    const options = answerOptions(answer);
    const before = options.findIndex(({ value }) => String(value) === String(answer.corrected ?? answer.value));
    return { answer, options, before, list: select({}, options.map(({ label }, i) => [i, label]), before) };
  });
  function send({ action, note }) {
    if (latest().review_id !== item.review_id) throw new Error(t("changedMeanwhile"));
    const changed = lists.filter(({ list, before }) => list.selectedIndex !== Math.max(before, 0));
    const correct = changed.map(({ answer, options, list }) => [answer.name, options[list.selectedIndex].value]);
    return act("resolve", { action, note, review_id: item.review_id, correct: Object.fromEntries(correct) });
  }
  askDialog(named("resolve", item), send,
    h("fieldset", h("legend", t("decision")),
      item.review_actions.map((action) => choice("action", action, term("action", action), term("meaning", action, "")))),
    lists.length > 0 && h("fieldset.corrections", h("legend", t("corrections")),
      lists.map(({ answer, list }) => field(answer.label, list))),
    noteField());
}

export function moveState(item, act) {
  const needed = h("div");
  const further = {
    forwarded: () => field(t("acceptedBy"), h("input", { name: "accepted_by", required: true }), t("acceptedByHint")),
    closed_by_other: () => field(t("authority"), h("input", { name: "authority", required: true })),
  };
  askDialog(named("moveState", item), (values) => act("state", values),
    h("fieldset", { onchange: (event) => fill(needed, further[event.target.value]?.()) },
      h("legend", `${term("state", item.state)} →`),
      item.next_states.map((state) => choice("state", state, term("state", state)))),
    needed,
    field(t("crew"), h("input", { name: "crew", placeholder: item.crew })),
    noteField());
}

export function handOver(item, act) {
  askDialog(named("handOver", item), (values) => act("handover", values),
    field(t("handTo"), ownerSelect({ name: "to", required: true }, [["", t("choose")]]), t("handHint")),
    noteField(t("handNote")));
}

export function takeOver(item, act) {
  askDialog(named("takeOver", item), () => act("claim", { force: true }), h("p", t("takeOverHint", { name: item.owner })));
}

export function group(item, act) {
  const found = h("fieldset");
  let asked = 0;
  async function search(q) {
    const turn = ++asked;
    const content = await get("v1/cases", { q, limit: 8 }).then(({ cases }) => {
      const others = cases.filter((other) => other.id !== item.id);
      return others.length ? others.map((other) => choice("with", other.id, title(other), other.text)) : t("noCases");
    }, (error) => error.message);
    if (turn === asked) fill(found, h("legend", t("groupWith")), content);
  }
  function send(values) {
    if (!values.with) throw new Error(t("choose"));
    return act("group", values);
  }
  askDialog(named("group", item), send,
    field(t("searchHint"), h("input", { type: "search", oninput: (e) => search(e.target.value.trim()) }), t("groupHint")),
    found);
  search("");
}

export async function callback(item) {
  const { number, expires_at } = await get(casePath(item.id, "callback"));
  showDialog(named("callback", item),
    number ? [h("p.phone-number", number), h("p.muted", t("callbackShown", { time: time(expires_at) }))] : h("p", t("callbackGone")));
}
