// All of a document's relations: a paged group for each predicate and direction.
import { getPage, type Pages, path } from "../api/client";
import type { Kind, Shown, Walked } from "../api/types";
import { attempt } from "../ui/actions";
import { type Child, div, h, span, update, updateRows } from "../ui/dom";
import { number } from "../ui/format";
import { lines, PagedList } from "../ui/list";
import { note } from "../ui/parts";
import { type Named, nameOf } from "./labels";

const OPEN_GROUPS = 6;

export interface RelationLooks {
  size: number;
  neighbour: (named: Named) => Child;
  /** What can be done with a whole group. */
  control?: (kind: Kind) => Child;
}

/** With no kind, all its neighbours. */
export function neighbourPages(id: string, kind?: Kind): Pages<Walked> {
  return async (position) => {
    const { items, next } = await getPage<Walked>(path`/document/${id}/related`, { ...kind, ...position, any_end: "true" });
    // The server reads an empty predicate as any, and one with commas as several.
    return {
      items: items.filter(({ relations }) => !kind || relations?.some(({ predicate }) => predicate === kind.predicate)),
      next,
    };
  };
}

class Group {
  private readonly total = span("muted");
  private readonly list: PagedList<Walked>;
  private readonly details: HTMLDetailsElement;
  readonly element: HTMLElement;
  private listed?: number;
  private count = 0;

  constructor(id: string, { predicate, direction }: Kind, looks: RelationLooks, open: boolean) {
    const kind = { predicate, direction };
    const line = ({ id, document }: Walked): Child[] => [
      looks.neighbour(nameOf(id, document)),
      !document && span("muted", "not stored"),
    ];
    const rows = lines<Walked>("neighbours", ({ id }) => id, line);
    this.list = new PagedList({ load: neighbourPages(id, kind), rows, empty: () => note("None."), size: looks.size });
    const title = h(
      "b",
      { title: direction === "in" ? "They point here" : "It points to them" },
      `${direction === "in" ? "←" : "→"} ${predicate || "(no predicate)"}`,
    );
    this.details = h("details", { open }, h("summary", {}, title, " ", this.total), this.list.element);
    this.details.ontoggle = () => attempt(this.details, () => this.show(this.count));
    this.element = div("group", this.details, looks.control?.(kind));
  }

  async show(count: number): Promise<void> {
    update(this.total, number((this.count = count)));
    if (!this.details.open || this.listed === count) return;
    this.listed = count;
    await this.list.refresh().catch((error: unknown) => {
      this.listed = undefined;
      throw error;
    });
  }
}

export class Relations {
  private readonly list = h("ul", { className: "relations" });
  private readonly remark = note("Loading…");
  readonly element = div("", this.list, this.remark);
  private groups = new Map<string, Group>();

  constructor(
    private readonly id: string,
    private readonly looks: RelationLooks,
  ) {}

  async show({ relations, more_relations }: Shown): Promise<void> {
    const shown = relations.map((kind, place) => {
      const key = `${kind.direction} ${kind.predicate}`;
      return { key, count: kind.count, group: this.groups.get(key) ?? new Group(this.id, kind, this.looks, place < OPEN_GROUPS) };
    });
    this.groups = new Map(shown.map(({ key, group }) => [key, group]));
    updateRows(
      this.list,
      "li",
      shown.map(({ key, group }) => [key, [group.element]]),
    );
    update(
      this.remark,
      relations.length === 0 && "It has none.",
      more_relations && `It has more than these ${relations.length} kinds of relation.`,
    );
    await Promise.all(shown.map(({ group, count }) => group.show(count)));
  }
}
