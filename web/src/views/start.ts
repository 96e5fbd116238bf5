import { post } from "../api/client";
import type { BulkResult } from "../api/types";
import { actorPicker, submitTarget } from "../document/targets";
import { attempt, form, notify } from "../ui/actions";
import { div, field, h, span } from "../ui/dom";
import { count, messageOf, number } from "../ui/format";
import { icon } from "../ui/icons";
import { heading, note } from "../ui/parts";
import { link, type View } from "../ui/view";

const MOST_ERRORS = 10;

function targetForm(): HTMLElement {
  const actor = actorPicker();
  const target = h("input", { name: "target", required: true, pattern: ".*\\S.*", placeholder: "www.example.org" });
  const dataset = h("input", { name: "dataset", placeholder: "default" });
  const every = h("input", { name: "every", type: "number", min: "1", placeholder: "run once" });
  const submit = (): Promise<void> =>
    submitTarget(actor.name(), {
      target: target.value.trim(),
      dataset: dataset.value.trim() || "default",
      ...(every.value ? { recurring: true, delay: every.valueAsNumber } : {}),
    });
  return form(
    "card padded stack",
    submit,
    div("titles", h("h3", {}, "Submit a target"), note("Point an actor at a domain, a URL or a name.")),
    field("Target", target),
    actor.element,
    div("pairs", field("Dataset", dataset), field("Repeat every (seconds)", every)),
    h("button", { className: "primary" }, "Start"),
  );
}

async function ingest(file: File): Promise<HTMLElement> {
  try {
    const { total, succeeded, failed, errors, dead_letters } = await post<BulkResult>("/documents/bulk", file);
    const summary = `${file.name}: ${number(succeeded)} of ${count(total, "document")} accepted.`;
    notify(summary, failed > 0 ? "failed" : "done");
    return div(
      "upload",
      h("b", {}, summary),
      ...errors.slice(0, MOST_ERRORS).map(({ index, msg }) => div("problem", `Document ${index + 1}: ${msg}`)),
      failed > MOST_ERRORS && note(`${number(failed - MOST_ERRORS)} more were refused.`),
      div(
        "facts",
        succeeded > 0 && link("traces", {}, "See the traces"),
        succeeded > 0 && link("documents", {}, "See the documents"),
        dead_letters > 0 && link("dead-letters", {}, count(dead_letters, "dead letter")),
      ),
    );
  } catch (error) {
    return div("upload problem", `${file.name}: ${messageOf(error)}`);
  }
}

function fileCard(): HTMLElement {
  const results = h("div", { className: "stack uploads", role: "status" });
  const input = h("input", { type: "file", multiple: true, className: "unseen" });
  const zone = h("label", { className: "drop" }, input, icon("upload"), h("b", {}, "Drop a file here, or choose one"),
    span("mono muted", '{"dtype": "message", "content": "See https://example.org"}'));
  const send = (files: File[]): void =>
    attempt(zone, async () => {
      results.replaceChildren();
      // The welcome gives way to the list of traces, so the results must stand outside it.
      zone.closest(".listing")?.before(results);
      for (const file of files) results.append(await ingest(file));
      input.value = "";
    });
  input.onchange = () => send([...(input.files ?? [])]);
  zone.ondragenter = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    send([...(event.dataTransfer?.files ?? [])]);
  };
  const titles = div("titles", h("h3", {}, "Add documents"), note("A JSON array, or JSON Lines. Each document needs a dtype."));
  return div("card padded stack", titles, zone, results);
}

export function starters(): HTMLElement {
  return div("columns starters", targetForm(), fileCard());
}

export function startView(view: View): void {
  view.root.append(heading("Start here", "Whatever you add is stored, and offered to the actors that subscribe to it."), starters());
}
