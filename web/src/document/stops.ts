// Why an actor did not run, in plain words.

interface Words {
  /** After a count of steps, as in "3 stopped by depth". */
  short: string;
  what: string;
  advice?: string;
}

const STOPS = new Map<string, Words>(
  Object.entries({
    depth: {
      short: "stopped by depth",
      what: "The trace had gone as many steps from its root as it may, so what lies further out was not looked at.",
      advice: "To go on, continue the trace with a greater depth.",
    },
    hops: {
      short: "stopped by hops",
      what: "The work had passed through as many actors and updates in a row as it may, so it went no further.",
      advice: "To go on, continue the trace with more hops.",
    },
    documents: {
      short: "stopped at the limit on documents",
      what: "The trace had derived as many documents as it may, so the rest were not looked at.",
      advice: "To go on, continue the trace with room for more documents.",
    },
    fanout: {
      short: "left out, as too many outputs",
      what: "An actor gave more results for one input than a step may keep (max_fanout). Those past the limit were left out, and are not stored.",
      advice: "To get them, continue the trace with more outputs of a step.",
    },
    cycle: {
      short: "stopped by cycle",
      what: "The document descends from this actor's own output, and the actor is not repeatable.",
      advice: "To let it follow its own results, give it repeatable = true in the config file.",
    },
    "fixed-point": {
      short: "had nothing new to do",
      what: "The actor had already seen the document with this content, so nothing is missing.",
    },
    scope: {
      short: "out of scope",
      what: "The document is outside the scope of the trace, so it is stored and no actor was given it.",
      advice: "To look at it, widen the scope and run an actor on it.",
    },
    passive: {
      short: "held back as passive",
      what: "The trace is passive, and this actor may contact the subject, so it did not run.",
      advice: "If the subject may notice, run the actor on the document yourself.",
    },
    tlp: {
      short: "held back by TLP",
      what: "The value was imported as TLP AMBER or RED, and this actor may tell a third party, so it did not run.",
      advice: "To allow it, raise the actor's max_tlp in the config file, and continue the trace.",
    },
    "known-benign": {
      short: "stopped as known to be benign",
      what: "The value is on a warning list, such as that of a CDN, so actors were kept off it.",
      advice: "To follow such values, change the options of known-benign in the config file.",
    },
    deleted: { short: "lost its input to a delete", what: "The document was deleted before the actor came to it." },
    retracted: {
      short: "stopped by a retraction",
      what: "The document was retracted before the actor came to it.",
      advice: "Restore it under Retractions, and the step runs.",
    },
    deadline: {
      short: "past the deadline",
      what: "The target's deadline had passed, so it did not run.",
      advice: "Submit it again with a later deadline.",
    },
    interrupted: {
      short: "import broken off",
      what: "The import broke off, so part of the file is not stored.",
      advice: "Add the same file again to finish it.",
    },
    cancelled: {
      short: "cancelled",
      what: "The trace was cancelled before the actor had run.",
      advice: "To go on, continue the trace.",
    },
    where: {
      short: "passed over",
      what: "The actor takes this type of document only when its fields have certain values (its “where” setting), and this one's do not.",
      advice: "If you want its results all the same, run the actor on this document, or change “where” in the config file.",
    },
  }),
);

export function stopWords(reason: string): Words {
  return STOPS.get(reason) ?? { short: `stopped by ${reason}`, what: `A guard stopped the step, for the reason “${reason}”.` };
}

export function explainStop(reason: string): string {
  const { what, advice } = stopWords(reason);
  return advice ? `${what} ${advice}` : what;
}
