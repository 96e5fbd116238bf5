import { action } from "../ui/actions";
import { askToExport } from "./export";
import { askToRerun } from "./rerun";
import { askToRetract } from "./retract";
import { askToRun } from "./run";
import { asSearch, naming, type Subject } from "./subject";
import { askToTag } from "./tag";

export interface Afterwards {
  /** Documents have changed, or gone. */
  changed: () => void;
  started: (traces: string[], ids: string[]) => void;
}

/** What can be done with documents, wherever they were chosen. */
export function documentActions(
  chosen: () => Subject,
  { changed, started }: Afterwards,
): Record<"run" | "tag" | "save" | "retract", HTMLElement> {
  async function run(subject: Subject): Promise<void> {
    if (!("ids" in subject)) return askToRerun(subject);
    const traces = await askToRun(subject.name, subject.ids);
    if (traces.length > 0) started(traces, subject.ids);
  }
  function save(subject: Subject): Promise<void> {
    const { query, dataset = "", dtype = "" } = asSearch(subject);
    return askToExport(subject.name, { q: query, dataset, dtype });
  }
  const changing = (ask: (subject: Subject) => Promise<boolean>) => async (): Promise<void> => {
    if (await ask(chosen())) changed();
  };
  return {
    run: action("Run an actor", () => run(chosen()), "writes"),
    tag: action("Tag", changing(askToTag), "writes"),
    save: action("Export", () => save(chosen())),
    retract: action(
      "Retract",
      changing((subject) => askToRetract(subject.name, naming(subject))),
      "writes",
    ),
  };
}
