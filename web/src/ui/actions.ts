// Buttons and forms that call the server, and the notices that say how it went.
import { type Child, div, h } from "./dom";
import { messageOf } from "./format";

const MOST_NOTICES = 3;
const NOTICE_MS = { done: 8000, pending: 8000, failed: 20_000 };

export const notices = h("div", { className: "notices", role: "status" });

export function notify(kind: keyof typeof NOTICE_MS, ...message: Child[]): void {
  const dismiss = h("button", { className: "quiet", ariaLabel: "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = div(`notice ${kind}`, h("p", {}, ...message), dismiss);
  // What was pending has been overtaken.
  for (const older of notices.querySelectorAll(".pending")) older.remove();
  notices.append(notice);
  if (notices.children.length > MOST_NOTICES) notices.firstChild?.remove();
  setTimeout(() => notice.remove(), NOTICE_MS[kind]);
}

let movedOn = false;
addEventListener("hashchange", () => (movedOn = true));

/** Whether the user has gone elsewhere since the last action, whose dialog would then come out of the blue. */
export function hasMovedOn(): boolean {
  return movedOn;
}

/** Runs `work` unless the element is still busy with it, and reports a failure. */
export function attempt(element: HTMLElement, work: () => unknown): void {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  new Promise((resolve) => resolve(work()))
    .catch((error: unknown) => notify("failed", messageOf(error)))
    .finally(() => (element.ariaBusy = null));
}

/** With the class `writes`, it is not offered to a key that may only read. */
export function action(label: string, work: () => unknown, className = ""): HTMLButtonElement {
  const onclick = (): void => {
    movedOn = false;
    attempt(button, work);
  };
  const button = h("button", { type: "button", className: `action ${className}`, onclick }, label);
  return button;
}

export function form(className: string, submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const element = h("form", { className }, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(element, submit);
  };
  return element;
}
