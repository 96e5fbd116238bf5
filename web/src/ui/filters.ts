import { form } from "./actions";
import { field, h } from "./dom";
import type { View } from "./view";

export interface Filter {
  label: string;
  hint?: string;
  /** With these, it is chosen from them and applies at once. */
  choices?: string[];
}

/** A form whose values are parameters of the view's address. */
export function filters(view: View, all: Record<string, Filter>): HTMLElement {
  const apply = (): void => {
    const values = controls.map(({ name, value }) => [name, value.trim()] as const);
    if (values.some(([name, value]) => value !== view.parameter(name)))
      view.set({ ...Object.fromEntries(values), after: "" }, "push");
  };
  const controls = Object.entries(all).map(([name, { hint = "", choices }]) =>
    choices
      ? h("select", { name, onchange: apply }, new Option("Any", ""), ...choices.map((choice) => new Option(choice, choice)))
      : h("input", { name, placeholder: hint, onchange: apply }),
  );
  const read = (): void => {
    for (const control of controls) control.value = view.parameter(control.name);
  };
  read();
  view.follow(Object.keys(all), read);
  return form(
    "row filters",
    apply,
    ...controls.map((control) => field(all[control.name]?.label ?? "", control)),
    h("button", {}, "Find"),
  );
}
