// Small pieces that several views show.
import { colourOf } from "../document/colours";
import { form } from "./actions";
import { type Child, div, field, h, span } from "./dom";
import { fromNow } from "./format";
import { icon, type IconName } from "./icons";
import { address, link, type View } from "./view";

export function heading(title: string, about: Child, ...actions: Child[]): HTMLElement {
  return h("header", {}, div("titles", h("h1", {}, title), h("p", {}, about)), div("actions", ...actions));
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return h("section", {}, h("h2", {}, title), ...children);
}

export function emptyState(picture: IconName, title: string, advice: string): HTMLElement {
  return div("empty", icon(picture), h("h2", {}, title), h("p", {}, advice));
}

export function note(...children: Child[]): HTMLElement {
  return h("p", { className: "muted" }, ...children);
}

export function badge(text: string, tone = text): HTMLElement {
  return span(`badge ${tone}`, text);
}

export function dot(dtype: string): HTMLElement {
  const element = span("dot");
  element.style.background = colourOf(dtype);
  return element;
}

export function typeTag(dtype: string): HTMLElement {
  return span("type", dot(dtype), dtype);
}

export function time(when: string | number): Child {
  const date = new Date(when);
  return !Number.isNaN(date.getTime()) && h("time", { title: date.toISOString() }, fromNow(date));
}

export function traceLink(id: string | undefined): Child {
  return id && link("trace", { id }, span("mono", id.slice(0, 8)));
}

/** A form whose values go into the view's address. */
export function filters(view: View, name: string, labels: Record<string, string>): HTMLElement {
  const inputs = Object.keys(labels).map((key) => h("input", { name: key, value: view.parameter(key) }));
  const apply = (): void => {
    location.hash = address(name, Object.fromEntries(inputs.map((input) => [input.name, input.value])));
  };
  const fields = inputs.map((input) => field(labels[input.name] ?? "", input));
  return form("row filters", apply, ...fields, h("button", {}, "Find"));
}
