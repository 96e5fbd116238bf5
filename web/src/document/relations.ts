// All of a document's relations: a paged group for each predicate and direction.
import { getPage, type Pages, path } from "../api/client";
import type { Kind, Shown, Walked } from "../api/types";
import { attempt } from "../ui/actions";
import { type Child, div, h, span, update, updateRows } from "../ui/dom";
import { number } from "../ui/format";
import { lines, PagedList } from "../ui/list";
import { recall } from "../ui/memory";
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

function arrow({ direction, predicate }: Kind): string {
  return `${direction === "in" ? "←" : "→"} ${predicate || "(no predicate)"}`;
}

/** With no kind, it has all neighbours, each with its relations. */
class Group {
  private readonly total = span("muted");
  private readonly list: PagedList<Walked>;
  private readonly details: HTMLDetailsElement;
  readonly element: HTMLElement;

  constructor(id: string, kind: Kind | undefined, looks: RelationLooks, open: boolean) {
    const name = JSON.stringify([id, kind]);
    const line = ({ id, document, relations = [] }: Walked): Child[] => [
      looks.neighbour(nameOf(id, document)),
      !document && span("muted", "not stored"),
      !kind && span("how", relations.map(arrow).join(", ")),
    ];
    const rows = lines<Walked>("neighbours", ({ id }) => id, line);
    this.list = new PagedList({ load: neighbourPages(id, kind), rows, empty: () => note("None."), size: looks.size, name });
    const state = recall(`open ${name}`, { open });
    const summary = h(
      "summary",
      {},
      h("b", {}, kind ? arrow(kind) : "All, with the kinds that are not listed above"),
      " ",
      this.total,
    );
    this.details = h("details", state, summary, this.list.element);
    this.details.ontoggle = () => {
      if (state.open !== (state.open = this.details.open)) attempt(this.details, () => this.list.refresh());
    };
    this.element = div("group", this.details, kind && looks.control?.(kind));
  }

  async show(count?: number): Promise<void> {
    update(this.total, count !== undefined && number(count));
    if (this.details.open) await this.list.refresh();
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
    const shown = [...relations, ...(more_relations ? [undefined] : [])].map((each, place) => {
      const kind = each && { predicate: each.predicate, direction: each.direction };
      const key = kind ? `${kind.direction} ${kind.predicate}` : "all";
      return {
        key,
        count: each?.count,
        group: this.groups.get(key) ?? new Group(this.id, kind, this.looks, place < OPEN_GROUPS),
      };
    });
    this.groups = new Map(shown.map(({ key, group }) => [key, group]));
    updateRows(
      this.list,
      "li",
      shown.map(({ key, group }) => [key, [group.element]]),
    );
    update(this.remark, relations.length === 0 && "It has none.");
    await Promise.all(shown.map(({ group, count }) => group.show(count)));
  }
}
