// One file or pasted text, from its preview to its result. Each goes its own way, whatever the others are doing.
import { action, form, notify } from "../ui/actions";
import { checkbox, type Child, div, field, h, update } from "../ui/dom";
import { messageOf, sum } from "../ui/format";
import { note } from "../ui/parts";
import { DOCUMENTS, FORMATS, previewAsFound, read, type Reading, type Settings } from "./reading";
import { foundIn, hasSetbacks, previewOf, resultOf } from "./report";

let lastDataset = "";

export class Upload {
  private readonly format = h(
    "select",
    { name: "format" },
    ...Object.entries(FORMATS).map(([value, words]) => new Option(words, value)),
  );
  private readonly column = h("input", { name: "column", placeholder: "any" });
  private readonly dataset = h("input", { name: "into", placeholder: "default", value: lastDataset });
  private readonly runs = checkbox("runs", "Run the actors", true);
  private readonly passive = checkbox("passive", "Passive: contact no subject");
  private readonly columnField = field("Column", this.column);
  private readonly ofIndicators = div(
    "row",
    this.columnField,
    field("Dataset", this.dataset),
    this.runs.element,
    this.passive.element,
  );
  private readonly store = h("button", { className: "primary", hidden: true }, "Store");
  private readonly again = action("Try again", () => this.preview(() => previewAsFound(this.file)));
  private readonly settings = form(
    "row settings",
    () => this.storeIt(),
    field("Read it as", this.format),
    this.ofIndicators,
    this.store,
    this.again,
  );
  private readonly report = h("div", { className: "stack report", role: "status" });
  private readonly dismiss = action("Discard", () => this.element.remove(), "quiet");
  readonly element: HTMLElement;
  private previews = 0;

  constructor(private readonly file: File) {
    this.element = div(
      "card padded stack upload",
      div("spread", h("h3", {}, file.name), this.dismiss),
      this.report,
      this.settings,
    );
    this.element.tabIndex = -1;
    this.format.value = "";
    for (const control of [this.format, this.column])
      control.onchange = () => void this.preview(() => read(file, this.chosen(), "preview"));
    void this.preview(() => previewAsFound(file));
  }

  private chosen(): Settings {
    const format = this.format.value;
    const column = format === "csv" ? this.column.value.trim() : "";
    return {
      format,
      column,
      dataset: this.dataset.value.trim(),
      passive: this.passive.input.checked,
      storesOnly: !this.runs.input.checked,
    };
  }

  private say(...lines: Child[]): void {
    update(this.report, ...lines);
  }

  private adjust(found?: Reading): void {
    this.ofIndicators.hidden = [DOCUMENTS, ""].includes(this.format.value);
    this.columnField.hidden = this.format.value !== "csv";
    this.store.hidden = this.store.disabled = sum(found?.found) === 0;
    this.again.hidden = true;
  }

  private async preview(reading: () => Promise<Reading>): Promise<void> {
    const turn = ++this.previews;
    this.adjust();
    this.say(note("Reading…"));
    try {
      const found = await reading();
      if (turn !== this.previews) return;
      this.format.value = found.format;
      this.adjust(found);
      this.say(...previewOf(found));
      if (this.element.matches(":focus-within")) this.element.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (turn !== this.previews) return;
      this.again.hidden = false;
      this.say(div("problem", messageOf(error)));
    }
  }

  private async storeIt(): Promise<void> {
    const settings = this.chosen();
    lastDataset = settings.dataset ?? "";
    this.element.focus();
    this.settings.hidden = this.dismiss.hidden = true;
    this.say(note("Storing…"));
    try {
      const result = await read(this.file, settings, "store");
      this.say(...resultOf(result));
      this.dismiss.textContent = "Close";
      if (!this.element.isConnected)
        notify(hasSetbacks(result) ? "failed" : "done", `${this.file.name}: read ${foundIn(result)}. The report is under Start.`);
    } catch (error) {
      this.settings.hidden = false;
      this.say(div("problem", messageOf(error)));
      if (!this.element.isConnected) throw error;
    } finally {
      this.dismiss.hidden = false;
    }
  }
}
