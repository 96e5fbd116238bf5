// The API key, which lasts as long as the tab.
import { field, h } from "../ui/dom";
import { openDialog } from "../ui/dialog";

const STORED = "starflow-key";
let asking: Promise<void> | undefined;

export function authorization(): Record<string, string> {
  const key = sessionStorage.getItem(STORED);
  // A header holds bytes, not characters.
  return key ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
}

async function ask(): Promise<void> {
  const refused = sessionStorage.getItem(STORED) !== null;
  const input = h("input", { type: "password", name: "key", required: true, autocomplete: "off" });
  const body = [
    h("p", {}, "This server asks for a key. It is kept until you close this tab."),
    field("API key", input),
    refused && h("p", { className: "problem", role: "alert" }, "The server refused that key."),
  ];
  while (!(await openDialog({ title: "Enter the API key", body, verb: "Unlock", insists: true })));
  sessionStorage.setItem(STORED, input.value.trim());
  dispatchEvent(new Event("keychange"));
}

export function forgetKey(): void {
  sessionStorage.removeItem(STORED);
  location.reload();
}

/** All requests that are refused at one time wait for one dialog. */
export function askForKey(): Promise<void> {
  return (asking ??= ask().finally(() => (asking = undefined)));
}
