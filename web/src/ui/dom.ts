// All elements are made here, and a string only ever becomes a text node.

export type Child = Node | string | false | null | undefined;
type Tags = HTMLElementTagNameMap;

function nodes(children: Child[]): Node[] {
  return children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
}

export function h<Tag extends keyof Tags>(tag: Tag, properties: Partial<Tags[Tag]> = {}, ...children: Child[]): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...nodes(children));
  return element;
}

export function div(className: string, ...children: Child[]): HTMLElement {
  return h("div", { className }, ...children);
}

export function span(className: string, ...children: Child[]): HTMLElement {
  return h("span", { className }, ...children);
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return h("label", { className: "field" }, h("span", {}, label), control);
}

export function checkbox(name: string, label: string, checked = false): { input: HTMLInputElement; element: HTMLElement } {
  const input = h("input", { type: "checkbox", name, checked });
  return { input, element: h("label", { className: "check" }, input, label) };
}

/** A place that is filled anew only when what it shows has changed, so that it holds still for its reader. */
export class Slot {
  readonly element: HTMLElement;
  private shown?: string;

  constructor(className = "stack") {
    this.element = div(className);
  }

  show<Data>(data: Data, render: (data: Data) => Child[]): void {
    const text = JSON.stringify([data]);
    if (text !== this.shown) this.element.replaceChildren(...nodes(render(data)));
    this.shown = text;
  }
}

function isBusy(node: Node): boolean {
  return node instanceof Element && (node.ariaBusy !== null || node.querySelector("[aria-busy]") !== null);
}

/** Replaces only the children that look different, so that a refresh leaves focus and selection alone. */
export function update(parent: Element, ...children: Child[]): void {
  const wanted = nodes(children);
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(node);
    else if (!present.isEqualNode(node) && !isBusy(present)) present.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** The same for a list whose rows come and go. A row is known by its key, and its parts are updated. */
export function updateRows(parent: Element, tag: "tr" | "li", rows: [key: string, parts: Child[]][]): void {
  const present = new Map([...parent.children].map((row) => [row.getAttribute("data-key"), row]));
  const keys = new Set<string | null>(rows.map(([key]) => key));
  const focusAt = [...parent.children].findIndex((row) => row.contains(document.activeElement));
  for (const [key, row] of present) if (!keys.has(key)) row.remove();
  rows.forEach(([key, parts], index) => {
    const row = present.get(key) ?? h(tag, { tabIndex: -1 });
    row.setAttribute("data-key", key);
    update(row, ...parts);
    if (parent.children[index] !== row) parent.insertBefore(row, parent.children[index] ?? null);
  });
  // To a row and not to its button, or a second Enter would act on that.
  const heir = focusAt >= 0 && !parent.contains(document.activeElement) && (parent.children[focusAt] ?? parent.lastChild);
  if (heir instanceof HTMLElement) heir.focus();
}
