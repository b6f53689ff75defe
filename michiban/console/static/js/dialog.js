import { button, h } from "./dom.js";
import { form } from "./form.js";
import { t } from "./i18n.js";

export function openDialog(title, ...children) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", title), children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function showDialog(title, ...children) {
  const dialog = openDialog(title, children, h("div.buttons", button(t("close"), () => dialog.close())));
}

/** A form that closes once `send` has worked. */
export function askDialog(title, send, ...children) {
  const options = {
    label: t("save"),
    extra: button(t("cancel"), () => dialog.close()),
    async send(values) {
      await send(values);
      dialog.close();
    },
  };
  const dialog = openDialog(title, form(options, children));
}
