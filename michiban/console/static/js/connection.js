import { byId, h, redraw } from "./dom.js";
import { time } from "./format.js";
import { t } from "./i18n.js";
import { sound } from "./sound.js";

let heardAt = null;

export function showConnection(connected) {
  if (connected) heardAt = Date.now();
  document.body.classList.toggle("lost", !connected);
  sound("lost", !connected);
  redraw(byId("connection"), connected, () =>
    !connected && [h("strong", "✕ ", t("lost")), h("span", t("lostHint", { time: time(heardAt) }))]);
}
