import { getMany } from "../api/client";
import type { Actor } from "../api/types";
import { div, field, h } from "../ui/dom";

const CONTACTS = new Map([
  ["nobody", "contacts nobody"],
  ["third-party", "contacts a third party"],
  ["subject", "contacts the subject"],
]);

export function whomItContacts({ contacts }: Actor): string {
  return CONTACTS.get(contacts) ?? "has not said whom it contacts";
}

export async function allActors(): Promise<Actor[]> {
  return (await getMany<Actor>("/actors", {}, 1000)).items;
}

/** Chooses a local actor, or takes the name of an external one. */
export class ActorPicker {
  private readonly select = h("select", { name: "actor", onchange: () => this.adjust() });
  private readonly external = h("input", {
    name: "external",
    pattern: "[A-Za-z0-9][A-Za-z0-9_\\-]{0,63}",
    required: true,
    disabled: true,
  });
  private readonly externalField = Object.assign(field("Its name", this.external), { hidden: true });
  readonly element = div("row", field("Actor", this.select), this.externalField);
  private actors: Actor[] = [];

  async load(): Promise<this> {
    this.actors = (await allActors()).filter(({ enabled }) => enabled);
    const local = this.actors.map((actor) => new Option(`${actor.name} (${whomItContacts(actor)})`, actor.name));
    if (this.select.length !== local.length + 1) this.select.replaceChildren(...local, new Option("An external actor…", ""));
    this.adjust();
    return this;
  }

  local(): Actor | undefined {
    return this.actors.find(({ name }) => name === this.select.value);
  }

  name(): string {
    const name = this.select.value || this.external.value;
    if (!name) throw new Error("Choose an actor first.");
    return name;
  }

  private adjust(): void {
    this.externalField.hidden = this.external.disabled = this.select.value !== "";
  }
}
