// Buttons and forms that call the server, and the notices that say how it went.
import { type Child, div, h } from "./dom";
import { messageOf } from "./format";

export const notices = h("div", { className: "notices", role: "status" });

export function notify(message: string, kind: "done" | "failed" = "done"): void {
  const notice = div(`notice ${kind}`, message);
  notices.replaceChildren(notice);
  setTimeout(() => notice.remove(), kind === "done" ? 5000 : 15_000);
}

/** Runs `work` unless the element is still busy with it, and reports a failure. */
export function attempt(element: HTMLElement, work: () => Promise<void>): void {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  work()
    .catch((error: unknown) => notify(messageOf(error), "failed"))
    .finally(() => (element.ariaBusy = null));
}

export function action(label: string, work: () => Promise<void>, className = ""): HTMLButtonElement {
  const button = h("button", { type: "button", className, onclick: () => attempt(button, work) }, label);
  return button;
}

export function form(className: string, submit: () => Promise<void> | void, ...children: Child[]): HTMLFormElement {
  const element = h("form", { className }, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(element, async () => submit());
  };
  return element;
}
