import { getPage } from "../api/client";
import type { Doc, Trace, Why } from "../api/types";
import { namedLink } from "../document/labels";
import { Panels } from "../document/panels";
import { datasetOf, labelOf } from "../document/read";
import { neighboursOf } from "../graph/workspace";
import { action, form } from "../ui/actions";
import { go, link } from "../ui/address";
import { type Child, div, h, span, update } from "../ui/dom";
import { shorten } from "../ui/format";
import { card, typeTag } from "../ui/parts";
import { poll, type View } from "../ui/view";
import { ActorPicker } from "../work/actor-picker";
import { runActor } from "../work/run";
import { documentActions } from "../work/toolbar";

const MOST_TRACES = 5;

async function traceLinks(id: string, { chains, origins }: Why): Promise<Child[]> {
  const rooted = await getPage<Trace>("/traces", { root: id, limit: String(MOST_TRACES) });
  const reached = [...chains.flatMap(({ links }) => links.slice(-1)), ...origins].flatMap(({ trace_id }) => trace_id ?? []);
  const traces = [...new Set([...rooted.items.map((trace) => trace.id), ...reached])].slice(0, MOST_TRACES);
  return traces.map((trace) => link("trace", { id: trace, node: id }, `Trace ${trace.slice(0, 8)}`));
}

export function documentView(view: View): void {
  const id = view.parameter("id");
  const changed = (): void => refresh();
  const explore = (trace: string[] = []): void => go("explore", { doc: id, open: neighboursOf(id), trace });
  const panels = new Panels(id, { size: 50, neighbour: namedLink }, changed);
  const title = h("h1");
  const facts = span("facts");
  const traces = span("facts");
  const { tag, save, retract } = documentActions(() => ({ name: shorten(title.textContent, 60), ids: [id] }), {
    changed,
    started: explore,
  });
  const picker = new ActorPicker();
  const run = form("row", async () => explore(await runActor(picker, [id])), picker.element, h("button", {}, "Run"));
  const tools = div(
    "actions",
    action("Explore", () => explore(), "primary"),
    tag,
    save,
    retract,
  );
  const knowledge = div(
    "stack",
    card("Its ends", panels.ends.element),
    card("Fields", panels.fields.element),
    card("Relations", panels.relations.element),
  );
  const runner = div("writes", card("Run an actor on this", run));
  const page = [
    h("header", {}, div("titles", title, div("facts", facts, traces)), tools),
    panels.retracted.element,
    div(
      "columns",
      knowledge,
      div(
        "stack",
        card("Tags and note", panels.tags.element),
        runner,
        card("Why it is here", panels.why.element),
        card("Why it went no further", panels.notRun.element),
        card("Sightings", panels.sightings.element),
        card("History", panels.history.element),
      ),
    ),
  ];

  function found(doc?: Doc): void {
    if (!title.isConnected) view.root.append(...page);
    update(title, doc ? labelOf(doc) : id);
    update(facts, doc && typeTag(doc.dtype), doc && link("documents", { dataset: datasetOf(doc) }, `Dataset ${datasetOf(doc)}`));
    for (const part of [tools, knowledge, runner, facts]) part.hidden = !doc;
  }

  const refresh = poll(view, async () => {
    update(traces, ...(await traceLinks(id, await panels.refresh(found))));
    return 5000;
  });
  poll(view, () => picker.load().then(() => 30_000));
}
