// Retracting, after a look at what would go, and restoring.
import { path, post } from "../api/client";
import type { Counts, Retraction, Why } from "../api/types";
import { documentLink, forgetNames } from "../document/labels";
import { action, notify } from "../ui/actions";
import { link } from "../ui/address";
import { openDialog } from "../ui/dialog";
import { type Child, div, field, h } from "../ui/dom";
import { count, sum } from "../ui/format";
import { note, time, typeCounts } from "../ui/parts";

/** Such as "3 documents and 2 relations". */
export function amount({ relation = 0, ...others }: Counts = {}): string {
  return count(sum(others), "document") + (relation > 0 ? ` and ${count(relation, "relation")}` : "");
}

function effect(words: string, counts: Counts = {}, ids: string[] = []): Child {
  const isAll = ids.length >= sum(counts) - (counts.relation ?? 0);
  const some = ids.length > 0 && div("some", ...ids.map(documentLink), !isAll && note("and more"));
  return sum(counts) > 0 && div("preview", h("b", {}, `${amount(counts)} ${words}`), typeCounts(counts), some);
}

/** `what` names it as /retractions takes it. Returns whether it was retracted. */
export async function askToRetract(name: string, what: object): Promise<boolean> {
  const preview = (): Promise<Retraction> => post("/retractions", { ...what, dry_run: true }, { long: true });
  const { removed, removed_ids, stayed, stayed_ids, query, named = 0 } = await preview();
  const reason = h("input", { name: "reason", placeholder: "such as: a parked domain" });

  async function submit(): Promise<void> {
    if (query !== undefined && ((await preview()).named ?? 0) > named) {
      throw new Error("The search now finds more than this shows, so nothing was retracted. Close this, and look again.");
    }
    const done = await post<Retraction>("/retractions", { ...what, reason: reason.value.trim() }, { long: true });
    forgetNames();
    notify("done", `Retracted ${amount(done.removed)}. `, link("retractions", {}, "See the retractions"));
  }
  const body = [
    h("p", {}, "All that rests only on it goes too. You can restore it later."),
    effect("would go", removed, removed_ids) || note("No document would go."),
    effect("would stay, since something else leads to them", stayed, stayed_ids),
    field("Reason", reason),
  ];
  return openDialog({ title: `Retract ${name}?`, body, verb: "Retract", submit, grave: true });
}

export function restoreButton({ id, removed }: Retraction, restored: () => void): HTMLElement {
  async function submit(): Promise<void> {
    const answer = await post<{ restored: Counts }>(path`/retractions/${id}/restore`, undefined, { long: true });
    forgetNames();
    notify("done", `Restored ${amount(answer.restored)}.`);
    restored();
  }
  const body = (): Child[] => [h("p", {}, `It took ${amount(removed)}. They come back, unless another retraction holds them.`)];
  return action("Restore", () => openDialog({ title: "Undo this retraction?", body: body(), verb: "Restore", submit }), "writes");
}

export function retractedNotice({ named, retractions }: NonNullable<Why["retracted"]>, restored: () => void): Child[] {
  const line = (retraction: Retraction): HTMLElement => {
    const { key, reason, time: when } = retraction;
    return div(
      "spread",
      h("p", {}, "Retracted ", time(when), key && ` by ${key}`, reason ? `: ${reason}` : "."),
      restoreButton(retraction, restored),
    );
  };
  const about = named
    ? "It stays out of its dataset until it is restored."
    : "It went with what it rested on, and comes back if something else leads to it.";
  return [div("callout", h("b", {}, "This document is retracted"), note(about), ...retractions.map(line))];
}
