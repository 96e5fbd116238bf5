import { get } from "../api/client";
import type { Actor, LetterCounts } from "../api/types";
import { action } from "../ui/actions";
import { link } from "../ui/address";
import { type Child, div, span } from "../ui/dom";
import { count, number } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { badge, emptyState, heading, time } from "../ui/parts";
import type { View } from "../ui/view";
import { allActors, whomItContacts } from "../work/actor-picker";
import { askToRerun } from "../work/rerun";
import { askToRetract } from "../work/retract";

type Row = Actor & { pace?: number; failed: number; failedMore: boolean };

function keyLine({ key, enabled }: Actor): Child {
  if (!key) return undefined;
  if (key.given) return span("", "has its key");
  return span(key.required && enabled ? "bad" : "", key.required ? "needs " : "can use ", span("mono", key.variable));
}

function terms(actor: Actor): HTMLElement {
  const { contacts, quotas, waiting, waiting_steps } = actor;
  return div(
    "lines terms",
    span(contacts === "subject" ? "warn" : "", whomItContacts(actor)),
    keyLine(actor),
    ...quotas.map(({ quota, used, renews }) => span("", `used ${number(used)} of ${quota}, renews `, time(renews))),
    waiting && span("warn", "paused, and goes on ", time(waiting.until), `: ${waiting.message}`),
    waiting_steps > 0 && span("warn", `${count(waiting_steps, "step")} waiting`),
  );
}

function failures({ name, failed, failedMore }: Row): Child {
  const total = `${number(failed)}${failedMore ? "+" : ""}`;
  return failed > 0 ? link("dead-letters", { actor: name, reason: "failed" }, span("bad", total)) : total;
}

function buttons({ name, enabled, on }: Actor): Child {
  const rerun = on.length > 0 && action("Rerun", () => askToRerun({ actor: name }));
  return (
    enabled &&
    div(
      "actions",
      rerun,
      action("Retract", () => askToRetract(`what ${name} derived`, { actor: name }), "quiet"),
    )
  );
}

export function actorsView(view: View): void {
  let before = { at: 0, done: new Map<string, number>() };
  async function load(): Promise<{ items: Row[]; next: null }> {
    const [actors, letters] = await Promise.all([allActors(), get<LetterCounts>("/dead-letters/count", { reason: "failed" })]);
    const at = performance.now() / 1000;
    const failed = new Map(Object.entries(letters.actors));
    const items = actors.map((actor) => {
      const earlier = before.done.get(actor.name);
      const pace = earlier === undefined ? undefined : Math.max(0, actor.done - earlier) / (at - before.at);
      return { ...actor, pace, failed: failed.get(actor.name) ?? 0, failedMore: letters.more };
    });
    before = { at, done: new Map(actors.map(({ name, done }) => [name, done])) };
    return { items: items.sort((one, other) => Number(other.enabled) - Number(one.enabled)), next: null };
  }
  const rows = table<Row>(
    ({ name }) => name,
    [
      ["Actor", ({ name, enabled }) => span("type", link("events", { actor: name }, name), !enabled && badge("off"))],
      [
        "Subscribes to",
        ({ on }) => div("chips", ...on.map((topic) => span("chip", topic)), span("muted", "its targets")),
        "wide",
      ],
      ["Backlog", ({ backlog }) => number(backlog), "number"],
      ["Rate", ({ pace }) => (pace === undefined ? "–" : `${number(pace)}/s`), "number"],
      ["Limit", ({ rate }) => (rate > 0 ? `${rate}/s` : "none"), "number"],
      ["Done", ({ done }) => number(done), "number"],
      ["Retried", ({ retried }) => number(retried), "number"],
      ["Failed", failures, "number"],
      ["Contacts, key and quota", terms],
      ["Actions", buttons, "number writes"],
    ],
  );
  rows.frame.classList.add("dense");
  const empty = (): Child =>
    emptyState("actors", "No local actors", "Declare one in the config file, or turn one on with --enable.");
  const about = "Done and Retried count since this server started. Failed counts the dead letters that still wait for you.";
  view.root.append(heading("Actors", about), new LiveList(view, [], { load, rows, empty }).element);
}
