// Small pieces that several views show.
import type { Counts } from "../api/types";
import { colourOf } from "../document/colours";
import { link } from "./address";
import { type Child, div, h, span } from "./dom";
import { fromNow, number, shorten } from "./format";
import { icon, type IconName } from "./icons";

export function heading(title: string, about: Child, ...actions: Child[]): HTMLElement {
  return h("header", {}, div("titles", h("h1", {}, title), h("p", {}, about)), div("actions", ...actions));
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return h("section", {}, h("h2", {}, title), ...children);
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return div("card padded", section(title, ...children));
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

/** Such as "3 domain, 1 host", in their colours. */
export function typeCounts(counts: Counts = {}): HTMLElement {
  return div(
    "facts",
    ...Object.entries(counts).map(([dtype, total]) => span("type", dot(dtype), `${number(total)} ${shorten(dtype, 40)}`)),
  );
}

export function time(when: string | number | null): Child {
  const date = new Date(when ?? NaN);
  return !Number.isNaN(date.getTime()) && h("time", { title: date.toISOString() }, fromNow(date));
}

export function traceLink(id: string | undefined): Child {
  return id && link("trace", { id }, span("mono", id.slice(0, 8)));
}
