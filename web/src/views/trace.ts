import { get, path, post } from "../api/client";
import type { Trace } from "../api/types";
import { lookUp } from "../document/labels";
import { Explorer } from "../graph/explorer";
import { action } from "../ui/actions";
import { div, h, span, update } from "../ui/dom";
import { count } from "../ui/format";
import { badge, time } from "../ui/parts";
import { link, poll, type View } from "../ui/view";
import { continueTrace, exportTrace } from "./trace-controls";
import { progress, setbacks } from "./traces";

export function traceView(view: View): void {
  const id = view.parameter("id");
  const read = (): Promise<Trace> => get(path`/traces/${id}`);
  const thenRefresh = (work: () => Promise<unknown>) => () => work().then(refresh);
  const cancel = action("Cancel", thenRefresh(() => post(path`/traces/${id}/cancel`)));
  const resume = action("Continue", thenRefresh(async () => continueTrace(await read())), "primary");
  const title = div("title");
  const facts = div("facts");
  const actions = div("actions", link("events", { trace: id }, "Events"), action("Export", () => exportTrace(id)), cancel, resume);
  let explorer: Explorer | undefined;

  const refresh = poll(view, async () => {
    const trace = await read();
    const root = await lookUp(trace.root_id);
    if (view.signal.aborted) return;
    if (!explorer) {
      view.root.classList.add("full");
      view.root.append(h("header", {}, div("titles", title, facts), actions));
      explorer = new Explorer(view, refresh);
    }
    update(title, h("h1", {}, root.label), badge(trace.state));
    update(
      facts,
      progress(trace),
      span("", count(trace.counts.new, "document"), " derived"),
      ...setbacks(trace),
      span("", root.actor && `${root.actor}, `, time(trace.started)),
    );
    cancel.hidden = trace.state !== "running";
    resume.hidden = trace.state !== "cancelled" && !["depth", "hops", "documents", "fanout"].some((reason) => trace.stops[reason]);
    await explorer.show(trace);
    return trace.state === "running" ? 1000 : 5000;
  });
}
