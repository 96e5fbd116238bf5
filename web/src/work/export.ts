import { request, withQuery } from "../api/client";
import { fitsInAddress } from "../api/query";
import { openDialog } from "../ui/dialog";
import { checkbox, field, h } from "../ui/dom";

const FORMATS = new Map([
  ["jsonl", { words: "JSON Lines", extension: "jsonl" }],
  ["csv", { words: "CSV, for a spreadsheet", extension: "csv" }],
  ["list", { words: "A plain list of the indicators", extension: "txt" }],
  ["stix", { words: "STIX 2.1", extension: "stix.json" }],
  ["misp", { words: "A MISP event", extension: "misp.json" }],
  ["graphml", { words: "GraphML, for Gephi", extension: "graphml" }],
  ["dot", { words: "DOT, for Graphviz", extension: "dot" }],
]);

/** `filter` has the parameters of /export. A plain link could not carry the API key. */
export async function askToExport(name: string, filter: Record<string, string>, file = "starflow"): Promise<void> {
  if (!fitsInAddress(filter.q ?? ""))
    throw new Error("These are too many to export by name. Tag them, and export a search for the tag.");
  const defang = checkbox("defang", "Defang the values, as in example[.]org");
  const select = h("select", { name: "format" }, ...[...FORMATS].map(([format, { words }]) => new Option(words, format)));
  const adjust = (): void => void (defang.element.hidden = select.value !== "list");
  select.onchange = adjust;
  adjust();

  async function submit(): Promise<void> {
    const query = { ...filter, format: select.value, defang: !defang.element.hidden && defang.input.checked ? "true" : "" };
    const href = URL.createObjectURL((await request("GET", withQuery("/export", query), { long: true })).body);
    h("a", { href, download: `${file}.${FORMATS.get(select.value)?.extension ?? ""}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  await openDialog({ title: `Export ${name}`, body: [field("Format", select), defang.element], verb: "Download", submit });
}
