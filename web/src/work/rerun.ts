import { post } from "../api/client";
import type { Rerun } from "../api/types";
import { documentLink } from "../document/labels";
import { go } from "../ui/address";
import { openDialog } from "../ui/dialog";
import { div, field, h } from "../ui/dom";
import { count, messageOf } from "../ui/format";
import { note } from "../ui/parts";
import { allActors, whomItContacts } from "./actor-picker";

const MODES = {
  unseen: "Only documents that it has not seen",
  all: "Also those that it has seen",
  replace: "All, and retract what it no longer derives",
};
const MOST_SHOWN = 5;

/** Says how many documents it would run on before it does, and then goes to its trace. */
export async function askToRerun({
  actor = "",
  query = "",
  dataset = "",
  dtype = "",
}: Partial<Record<"actor" | "query" | "dataset" | "dtype", string>>): Promise<void> {
  const able = (await allActors()).filter(({ enabled, on }) => enabled && on.length > 0);
  if (able.length === 0) throw new Error("No enabled actor subscribes to documents.");
  const options = able.map((each) => new Option(`${each.name} (${whomItContacts(each)})`, each.name, false, each.name === actor));
  const who = h("select", { name: "actor" }, ...options);
  const search = h("input", { name: "query", value: query, placeholder: "all that it subscribes to" });
  const mode = h("select", { name: "mode" }, ...Object.entries(MODES).map(([value, words]) => new Option(words, value)));
  const preview = h("div", { className: "preview", role: "status" });
  const asked = (): object => ({
    actor: who.value,
    query: search.value.trim() || undefined,
    dataset: dataset || undefined,
    dtype: dtype || undefined,
    all: mode.value === "all",
    replace: mode.value === "replace",
  });

  let previews = 0;
  async function look(): Promise<void> {
    const turn = ++previews;
    preview.replaceChildren(note("Counting…"));
    const lines = await post<Rerun>("/reruns", { ...asked(), dry_run: true }, { long: true }).then(
      ({ inputs, input_ids }) => [
        h("b", {}, `It would run on ${count(inputs, "document")}.`),
        ...input_ids.slice(0, MOST_SHOWN).map(documentLink),
      ],
      (error: unknown) => [div("problem", messageOf(error))],
    );
    if (turn === previews) preview.replaceChildren(...lines);
  }
  for (const control of [who, search, mode]) control.onchange = () => void look();
  void look();

  let trace = "";
  const submit = async (): Promise<void> => {
    trace = (await post<Rerun>("/reruns", asked(), { long: true })).trace_id ?? "";
    if (!trace) throw new Error("There is no document for it to run on.");
  };
  const body = [
    field("Actor", who),
    field(["Search", dataset && `in ${dataset}`, dtype && `for a ${dtype}`].join(" ").trim(), search),
    field("Run on", mode),
    preview,
  ];
  if (await openDialog({ title: "Rerun an actor", body, verb: "Rerun", submit })) go("trace", { id: trace });
}
