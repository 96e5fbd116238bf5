import { form } from "./actions";
import { go, readAddress } from "./address";
import { h } from "./dom";
import { icon } from "./icons";

/** The box above every view. The key / leads to it. */
export function searchBox(): HTMLElement {
  const placeholder = "Search for a value, an id or a query";
  const input = h("input", {
    type: "search",
    name: "q",
    placeholder,
    ariaLabel: "Search",
    autocomplete: "off",
    spellcheck: false,
  });
  const element = form("search", () => go("documents", { q: input.value.trim() }), icon("search"), input, h("kbd", {}, "/"));
  element.role = "search";
  const read = (): void => {
    const { name, parameters } = readAddress();
    if (name === "documents") input.value = parameters.get("q") ?? "";
    else if (document.activeElement !== input) input.value = "";
  };
  read();
  addEventListener("hashchange", read);
  addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  return element;
}
