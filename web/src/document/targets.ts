// Giving work to an actor.
import { getMany, path, request } from "../api/client";
import type { Actor, Doc, Fields } from "../api/types";
import { attempt, form } from "../ui/actions";
import { div, field, h } from "../ui/dom";
import { address } from "../ui/view";
import { datasetOf } from "./read";

/** Chooses a local actor, or takes the name of an external one. */
export function actorPicker(): { element: HTMLElement; name: () => string } {
  const select = h("select", { name: "actor" });
  const external = h("input", { name: "external", pattern: "[A-Za-z0-9][A-Za-z0-9_\\-]{0,63}" });
  const externalField = field("Its name", external);
  select.onchange = () => {
    external.required = !select.value;
    externalField.hidden = external.disabled = !external.required;
  };
  externalField.hidden = true;
  attempt(select, async () => {
    const { items } = await getMany<Actor>("/actors", {}, 1000);
    const local = items.filter((actor) => actor.enabled).map(({ name }) => new Option(name, name));
    select.append(...local, new Option("An external actor…", ""));
    select.dispatchEvent(new Event("change"));
  });
  return { element: div("row", field("Actor", select), externalField), name: () => select.value || external.value };
}

/** Submits it, and goes to where its progress shows. */
export async function submitTarget(actor: string, target: Fields): Promise<void> {
  if (!actor) throw new Error("Choose an actor first.");
  const response = await request("POST", path`/new/target/${actor}`, JSON.stringify(target));
  const id = response.headers.get("Starflow-Trace");
  if (target.recurring) location.hash = address("schedules");
  else location.hash = id ? address("trace", { id }) : address("traces");
}

export function runActorForm(doc: Doc): HTMLElement {
  const actor = actorPicker();
  const run = (): Promise<void> => submitTarget(actor.name(), { target: doc._id, dataset: datasetOf(doc) });
  return form("row run", run, actor.element, h("button", {}, "Run"));
}
