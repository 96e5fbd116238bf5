// What is known of one document, in parts that its page and the graph's inspector arrange.
import { get, getDocument, getPage, type Pages, path, unlessMissing } from "../api/client";
import { quoted } from "../api/query";
import type { Doc, Revision, Shown, Why } from "../api/types";
import { link } from "../ui/address";
import { type Child, div, h, Slot, span } from "../ui/dom";
import { count, number } from "../ui/format";
import { lines, PagedList, pagedItems } from "../ui/list";
import { badge, note, time, traceLink } from "../ui/parts";
import { retractedNotice } from "../work/retract";
import { changedValues, fieldList } from "./fields";
import { documentLink } from "./labels";
import { annotationOf, linksOf } from "./read";
import { type RelationLooks, Relations } from "./relations";
import { notRun, whyChains } from "./why";

const MOST_FIELDS = 20;

function tagList({ tags, note: text }: ReturnType<typeof annotationOf>): Child[] {
  return [
    tags.length > 0 && div("chips", ...tags.map((tag) => link("documents", { q: `tag:${quoted(tag)}` }, span("chip", tag)))),
    text && h("p", { className: "remark" }, text),
  ];
}

function endList(doc?: Doc): Child[] {
  const links = doc?.dtype === "relation" ? linksOf(doc) : [];
  const side = (end: "source" | "target"): HTMLElement =>
    pagedItems(
      [...new Set(links.map((each) => each[end]))],
      lines<string>("neighbours", String, (id) => [documentLink(id)]),
    );
  return links[0] ? [side("source"), div("how", `↓ ${links[0].predicate ?? ""}`), side("target")] : [];
}

function sightingList({ first_seen, last_seen, sightings }: Pick<Shown, "first_seen" | "last_seen" | "sightings">): Child[] {
  const row = ({ source, count: times, last_seen: last }: Shown["sightings"][number]): Child[] => [
    h("dt", {}, source),
    h("dd", {}, count(times, "time"), last && ", last ", time(last)),
  ];
  return [
    first_seen
      ? h("p", {}, "First seen ", time(first_seen), ", and last ", time(last_seen), ".")
      : note("When it was seen is not known."),
    h("dl", {}, ...sightings.flatMap(row)),
  ];
}

function revisionLine({ time: when, change, by, fields, trace_id, reason }: Revision): Child[] {
  return [
    div("facts", badge(change, ""), span("", `by ${by}`), time(when), traceLink(trace_id)),
    reason && note(reason),
    fields.length > 0 &&
      h("dl", {}, ...fields.slice(0, MOST_FIELDS).flatMap((each) => [h("dt", {}, each.field), h("dd", {}, changedValues(each))])),
    fields.length > MOST_FIELDS && note(`${number(fields.length - MOST_FIELDS)} more fields changed.`),
  ];
}

/** A part that has nothing to show stays empty, and the style sheet then hides its section. */
export class Panels {
  readonly retracted = new Slot("panel stack");
  readonly tags = new Slot("panel stack");
  readonly fields = new Slot("panel");
  readonly ends = new Slot("panel");
  readonly sightings = new Slot("panel stack");
  readonly why = new Slot("panel");
  readonly notRun = new Slot("panel stack");
  readonly relations: Relations;
  readonly history: PagedList<Revision>;

  /** `changed` is called when the user has changed the graph from here. */
  constructor(
    private readonly id: string,
    looks: RelationLooks,
    private readonly changed: () => void,
  ) {
    this.relations = new Relations(id, looks);
    const rows = lines<Revision>("history", (revision) => JSON.stringify(revision), revisionLine);
    const load: Pages<Revision> = (position) => getPage(path`/document/${id}/history`, position);
    this.history = new PagedList({ load, rows, empty: () => note("None is kept."), size: 10 });
  }

  /** Each part shows as soon as it has come. Throws if the document is neither stored nor retracted. */
  async refresh(found: (doc?: Doc) => void): Promise<Why> {
    const doc = await unlessMissing(getDocument(this.id));
    const why = get<Why>(path`/document/${this.id}/why`);
    if (!doc) await why;
    found(doc);
    this.fields.show(doc, () => [doc && fieldList(doc)]);
    this.ends.show(doc, endList);
    this.tags.show(doc && annotationOf(doc), (annotation) => (annotation ? tagList(annotation) : []));
    const [answer] = await Promise.all([
      why.then((told) => this.showWhy(told)),
      doc && this.showSurroundings(),
      this.history.refresh(),
    ]);
    return answer;
  }

  private showWhy(why: Why): Why {
    this.retracted.show(why.retracted, (retracted) => (retracted ? retractedNotice(retracted, this.changed) : []));
    this.why.show([why.chains, why.more_chains], () => whyChains(why));
    this.notRun.show(why.not_run, notRun);
    return why;
  }

  private async showSurroundings(): Promise<void> {
    const shown = await get<Shown>(path`/document/${this.id}/show`, { any_end: "true" });
    const { first_seen, last_seen, sightings } = shown;
    this.sightings.show({ first_seen, last_seen, sightings }, sightingList);
    await this.relations.show(shown);
  }
}
