// The search, and what can be done with what it finds.
import { get, getMany, getPage, type Pages } from "../api/client";
import type { Counts, Doc, Summary } from "../api/types";
import { documentLink } from "../document/labels";
import { annotationOf, datasetOf, labelOf } from "../document/read";
import { action, notify } from "../ui/actions";
import { go, link } from "../ui/address";
import { type Child, div, h, Slot, span, update } from "../ui/dom";
import { count, number, shorten } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { dot, emptyState, heading, section, typeTag } from "../ui/parts";
import { poll, type View } from "../ui/view";
import { Selection } from "../work/selection";
import { type Subject, subjectOfIds } from "../work/subject";
import { documentActions } from "../work/toolbar";

const FILTERS = ["q", "dataset", "dtype"];
const PAUSE_MS = 10_000;
const MOST_EXPLORED = 200;

function facet(view: View, key: "dtype" | "dataset", title: string, counts: Counts): HTMLElement {
  const choice = (value: string, ...children: Child[]): HTMLElement =>
    h("li", {}, link("documents", { ...view.pick(FILTERS), [key]: value }, ...children));
  const entries = Object.entries(counts).sort(([, one], [, other]) => other - one);
  const choices = entries.map(([name, total]) =>
    choice(name, key === "dtype" && dot(name), span("name", name), span("muted", number(total))),
  );
  return section(
    title,
    h(
      "ul",
      { className: `facet ${key}` },
      view.parameter(key) && choice("", `← Not only ${shorten(view.parameter(key), 20)}`),
      ...choices,
    ),
  );
}

function exactMatches({ exact, retracted }: Pick<Summary, "exact" | "retracted">): Child[] {
  const line = (words: string, id: string): HTMLElement =>
    div("facts", span("", words), documentLink(id), span("mono", shorten(id, 80)));
  return [...exact.map((id) => line("Exactly this:", id)), ...retracted.map((id) => line("Retracted:", id))];
}

export function documentsView(view: View): void {
  // An address of an earlier release.
  if (view.parameter("id")) location.replace(view.addressWith({ id: "", q: view.parameter("id") }));
  const about = span("");
  const facets = new Slot("stack facets");
  const exact = new Slot("callout exact");
  const chosen = span("chosen");
  const selection = new Selection(showSelection);
  let total = 0;

  function subject(): Subject {
    if (selection.size > 0) return subjectOfIds(selection.ids());
    const { q = "", dtype = "", dataset = "" } = view.pick(FILTERS);
    return { name: total === 1 ? "the one match" : `all ${number(total)} matches`, query: q || "*", dataset, dtype };
  }

  async function explore(): Promise<void> {
    const found = selection.size > 0 ? undefined : await getMany<Doc>("/documents", view.pick(FILTERS), MOST_EXPLORED);
    if (found?.next) notify("pending", `The explorer starts from the first ${MOST_EXPLORED} of them.`);
    go("explore", { doc: found?.items.map(({ _id }) => _id) ?? selection.ids() });
  }

  function showSelection(): void {
    update(
      chosen,
      h("b", {}, selection.size > 0 ? `${number(selection.size)} selected` : `All ${number(total)}`),
      selection.clearButton(),
    );
    toolbar.hidden = selection.size + total === 0;
    selection.tick(list.element);
  }

  const changed = (): void => {
    selection.clear();
    list.refreshNow();
    recount();
  };
  const buttons = documentActions(subject, { changed, started: (trace, doc) => go("explore", { doc, trace }) });
  const toolbar = h("div", { className: "toolbar", hidden: true }, chosen, action("Explore", explore), ...Object.values(buttons));

  const load: Pages<Doc> = (position) => getPage("/documents", { ...view.pick(FILTERS), ...position });
  const rows = table<Doc>(
    (doc) => doc._id,
    [
      ["", (doc) => selection.checkbox(doc._id, labelOf(doc)), "tick"],
      ["Document", (doc) => link("document", { id: doc._id }, labelOf(doc)), "wide"],
      ["Type", (doc) => typeTag(doc.dtype)],
      ["Dataset", (doc) => shorten(datasetOf(doc), 30)],
      [
        "Tags",
        (doc) =>
          div(
            "chips",
            ...annotationOf(doc)
              .tags.slice(0, 3)
              .map((tag) => span("chip", shorten(tag, 20))),
          ),
      ],
    ],
  );
  const empty = (): Child =>
    FILTERS.some((key) => view.parameter(key))
      ? emptyState(
          "search",
          "No document matches",
          "A word must be whole. Try harb*, *.example.org, dtype:host or ip:192.0.2.0/24.",
        )
      : emptyState("documents", "The store is empty", "Go to Start to paste some text, drop a file or submit a target.");
  const list = new LiveList(view, FILTERS, { load, rows, empty }, PAUSE_MS);

  const recount = poll(view, async () => {
    const asked = view.pick(FILTERS);
    const summary = await get<Summary>("/documents/summary", asked);
    if (JSON.stringify(asked) !== JSON.stringify(view.pick(FILTERS))) return 0;
    total = summary.count;
    update(
      about,
      asked.q ? `${count(total, "document")} found for ${shorten(asked.q, 200)}` : `${count(total, "document")} stored`,
    );
    exact.show({ exact: summary.exact, retracted: summary.retracted }, exactMatches);
    facets.show([asked, summary], () => [
      facet(view, "dtype", "Types", summary.dtypes),
      facet(view, "dataset", "Datasets", summary.datasets),
    ]);
    showSelection();
    return PAUSE_MS;
  });
  view.follow(FILTERS, () => {
    total = 0;
    update(about);
    for (const slot of [exact, facets]) slot.show(undefined, () => []);
    selection.clear();
    recount();
  });
  view.root.append(
    heading("Documents", about),
    div("results", div("stack", exact.element, toolbar, list.element), facets.element),
  );
}
