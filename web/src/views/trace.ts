import { get, path, post } from "../api/client";
import type { Trace } from "../api/types";
import { subjectOf } from "../document/labels";
import { explainStop, stopWords } from "../document/stops";
import { Explorer } from "../graph/explorer";
import { action } from "../ui/actions";
import { link } from "../ui/address";
import { type Child, div, h, span, update } from "../ui/dom";
import { count, number } from "../ui/format";
import { badge, time } from "../ui/parts";
import { poll, type View } from "../ui/view";
import { askToExport } from "../work/export";
import { askToRetract } from "../work/retract";
import { canContinue, continueTrace } from "./trace-controls";
import { progress, setbacks } from "./traces";

function explanations({ stops, budgets }: Trace, leftOut: number): Child[] {
  return Object.entries(stops).map(([reason, total]) => {
    const isCounted = reason === "fanout" && leftOut > 0;
    const what = isCounted
      ? `${count(leftOut, "output")} left out, past the limit of ${number(budgets.max_fanout)}`
      : `${number(total)} ${stopWords(reason).short}`;
    return h("p", {}, h("b", {}, `${what}. `), explainStop(reason));
  });
}

export function traceView(view: View): void {
  let id = view.parameter("id");
  const read = (): Promise<Trace> => get(path`/traces/${id}`);
  const thenRefresh = (work: () => Promise<unknown>) => () => work().then(refresh);
  const cancel = action(
    "Cancel",
    thenRefresh(() => post(path`/traces/${id}/cancel`)),
    "writes",
  );
  const resume = action(
    "Continue",
    thenRefresh(async () => continueTrace(await read())),
    "primary writes",
  );
  const retract = action(
    "Retract",
    async () => (await askToRetract("what this trace derived", { trace: id })) && explorer?.reload(),
    "writes",
  );
  const save = action("Export", () => askToExport("this trace", { trace: id }, `trace-${id}`));
  const title = div("title");
  const facts = div("facts");
  const links = div("actions");
  const explained = div("explained");
  let explorer: Explorer | undefined;

  const refresh = poll(view, async () => {
    const trace = await read();
    const subject = await subjectOf(trace);
    if (view.signal.aborted) return;
    id = trace.id;
    if (!explorer) {
      view.root.append(
        h("header", {}, div("titles", title, facts), div("actions", links, save, retract, cancel, resume)),
        explained,
      );
      explorer = new Explorer(view, refresh);
    }
    update(title, h("h1", {}, subject.label), badge(trace.state));
    update(
      facts,
      progress(trace),
      span("", count(trace.counts.new, "document"), " derived"),
      ...setbacks(trace),
      span("", subject.actor && `${subject.actor}, `, time(trace.started)),
      span("mono", id.slice(0, 8)),
    );
    update(links, trace.origin === "firing" && link("diff", { id }, "Changes"), link("events", { trace: id }, "Events"));
    cancel.hidden = trace.state !== "running";
    resume.hidden = !canContinue(trace);
    const isBusy = await explorer.show(trace);
    update(explained, ...explanations(trace, explorer.leftOut()));
    return isBusy ? 1000 : 5000;
  });
}
