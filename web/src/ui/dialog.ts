import { hasMovedOn, notify } from "./actions";
import { entry } from "./address";
import { type Child, div, h } from "./dom";
import { messageOf } from "./format";

export interface Dialog {
  title: string;
  body: Child[];
  verb: string;
  /** What its button does. If that fails, the dialog says why and stays. Without it, there is nothing to decline. */
  submit?: () => Promise<unknown>;
  /** What it does removes something, so the focus does not start on its button. */
  grave?: boolean;
  /** Back does not close it. */
  insists?: boolean;
}

function popped(): Promise<unknown> {
  return new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
}

/** A modal form, with an entry of its own in the history. Resolves to whether it was carried out, once all is as before. */
export async function openDialog({ title, body, verb, submit, grave, insists }: Dialog): Promise<boolean> {
  if (!insists && hasMovedOn()) return false;
  const problem = h("p", { className: "problem", role: "alert" });
  const decline = submit && h("button", { type: "button", onclick: () => dialog.close() }, "Not now");
  const accept = h("button", { className: grave ? "primary grave" : "primary" }, verb);
  const form = h("form", {}, h("h2", {}, title), ...body, problem, div("actions", decline, accept));
  const dialog = h("dialog", { ariaLabel: title }, form);

  async function carryOut(): Promise<boolean> {
    form.ariaBusy = "true";
    try {
      await submit?.();
      dialog.close();
      return true;
    } catch (error) {
      if (dialog.open) problem.textContent = messageOf(error);
      else notify("failed", messageOf(error));
      return false;
    } finally {
      form.ariaBusy = null;
    }
  }
  let done = Promise.resolve(false);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!form.ariaBusy) done = carryOut();
  };

  document.body.append(dialog);
  dialog.showModal();
  if (grave) decline?.focus();
  const closed = new Promise((resolve) => (dialog.onclose = resolve));
  if (insists) await closed;
  else {
    history.pushState({ ...entry(), dialog: true }, "");
    const left = popped();
    if (await Promise.race([closed.then(() => true), left.then(() => false)])) history.back();
    await left;
  }
  dialog.close();
  dialog.remove();
  return done;
}
