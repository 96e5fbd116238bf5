// Whose key is in use. The style sheet offers what has the class `writes` only to a role that may write.
import { get } from "../api/client";
import { authorization, forgetKey } from "../api/key";
import { h, span, update } from "./dom";
import { icon } from "./icons";

const RETRY_MS = 2000;

export function keyButton(): HTMLElement {
  const button = h("button", {
    className: "quiet key",
    title: "Forget this key, and enter another",
    hidden: true,
    onclick: forgetKey,
  });
  const ask = (): void => {
    get<{ name: string; role: string }>("/whoami").then(
      ({ name, role }) => {
        document.documentElement.dataset.role = role;
        button.hidden = !authorization().Authorization;
        update(button, icon("key"), span("name", `${name || "Key"} (${role})`));
      },
      () => setTimeout(ask, RETRY_MS),
    );
  };
  addEventListener("keychange", ask);
  ask();
  return button;
}
