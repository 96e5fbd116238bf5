import { type Child, div, h } from "./dom";

/** A modal form. Resolves to whether it was submitted. */
export function openDialog(title: string, body: Child[], verb: string, { cancellable = true } = {}): Promise<boolean> {
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Not now");
  const submit = h("button", { className: "primary", value: "yes" }, verb);
  const form = h("form", { method: "dialog" }, h("h2", {}, title), ...body, div("actions", cancellable && cancel, submit));
  const dialog = h("dialog", { ariaLabel: title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
