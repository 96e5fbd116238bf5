// Giving work to an actor.
import { path, post, request } from "../api/client";
import { anyOf } from "../api/query";
import type { Fields, Rerun } from "../api/types";
import { lookUp } from "../document/labels";
import { openDialog } from "../ui/dialog";
import { ActorPicker } from "./actor-picker";

const MOST_TARGETS = 50;

/** Returns its trace, if it has one yet. */
export async function submitTarget(actor: string, target: Fields): Promise<string | null> {
  const { headers } = await request("POST", path`/new/target/${actor}`, { body: JSON.stringify(target) });
  if (headers.get("Starflow-Outcome") === "retracted") throw new Error("That is retracted, so nothing ran. Restore it first.");
  return headers.get("Starflow-Trace");
}

/**
 * An actor that subscribes to the documents gets them as it usually does, in one trace. Any other gets a target that
 * names each. Returns the traces.
 */
export async function runActor(picker: ActorPicker, ids: string[]): Promise<string[]> {
  const actor = picker.name();
  const rerun = { actor, query: anyOf("_id", ids), all: true };
  if (picker.local()?.on.length && (await post<Rerun>("/reruns", { ...rerun, dry_run: true })).inputs === ids.length) {
    return [(await post<Rerun>("/reruns", rerun, { long: true })).trace_id ?? []].flat();
  }
  if (ids.length > MOST_TARGETS) {
    throw new Error(
      `${actor} does not subscribe to all of these, so each needs a target of its own. Select at most ${MOST_TARGETS}.`,
    );
  }
  const traces = await Promise.all(
    ids.map(async (id) => submitTarget(actor, { target: id, dataset: (await lookUp(id)).dataset })),
  );
  return traces.flatMap((trace) => trace ?? []);
}

/** Returns the traces that it began. */
export async function askToRun(name: string, ids: string[]): Promise<string[]> {
  const picker = await new ActorPicker().load();
  let traces: string[] = [];
  await openDialog({
    title: `Run an actor on ${name}`,
    body: [picker.element],
    verb: "Run",
    submit: async () => (traces = await runActor(picker, ids)),
  });
  return traces;
}
