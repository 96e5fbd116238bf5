import { getPage } from "../api/client";
import type { Actor } from "../api/types";
import { div, span } from "../ui/dom";
import { number } from "../ui/format";
import { badge, emptyState, heading } from "../ui/parts";
import { liveTable } from "../ui/table";
import { link, type View } from "../ui/view";

export function actorsView(view: View): void {
  view.root.append(heading("Actors", "The actors in this server, with their counts since it started."));
  let before = { at: 0, done: new Map<string, number>() };
  liveTable<Actor & { pace?: number }>(view, {
    name: "actors",
    load: async (query) => {
      const { items, next } = await getPage<Actor>("/actors", query);
      const at = performance.now() / 1000;
      const paced = items.map((actor) => {
        const earlier = before.done.get(actor.name);
        return { ...actor, pace: earlier === undefined ? undefined : Math.max(0, actor.done - earlier) / (at - before.at) };
      });
      before = { at, done: new Map(items.map(({ name, done }) => [name, done])) };
      return { items: paced, next };
    },
    key: ({ name }) => name,
    columns: [
      ["Actor", ({ name, enabled }) => span("type", link("events", { actor: name }, name), !enabled && badge("off"))],
      ["Subscribes to", ({ on }) => div("chips", ...on.map((topic) => span("chip", topic)), span("muted", "its targets")), "wide"],
      ["Backlog", ({ backlog }) => number(backlog), "number"],
      ["Rate", ({ pace }) => (pace === undefined ? "–" : `${number(pace)}/s`), "number"],
      ["Limit", ({ rate }) => (rate > 0 ? `${rate}/s` : "none"), "number"],
      ["Done", ({ done }) => number(done), "number"],
      ["Retried", ({ retried }) => number(retried), "number"],
      ["Failed", ({ failed }) => (failed > 0 ? link("dead-letters", {}, span("bad", number(failed))) : "0"), "number"],
    ],
    empty: emptyState("actors", "No local actors", "Declare one in the config file, or turn one on with --enable."),
  });
}
