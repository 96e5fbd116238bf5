import { Upload } from "../intake/upload";
import { form, notify } from "../ui/actions";
import { go } from "../ui/address";
import { checkbox, div, field, h, span } from "../ui/dom";
import { icon } from "../ui/icons";
import { emptyState, heading, note } from "../ui/parts";
import { poll, type View } from "../ui/view";
import { ActorPicker } from "../work/actor-picker";
import { submitTarget } from "../work/run";

const MOST_UPLOADS = 50;
/** They outlast the view, so that an upload goes on while the user looks elsewhere. */
const uploads = div("stack uploads");

function targetForm(actor: ActorPicker): HTMLElement {
  const target = h("input", { name: "target", required: true, pattern: ".*\\S.*", placeholder: "www.example.org" });
  const dataset = h("input", { name: "dataset", placeholder: "default" });
  const reports = checkbox("reports", "Store a change document when a firing differs");
  const every = h("input", {
    name: "every",
    type: "number",
    min: "1",
    placeholder: "run once",
    oninput: () => (reports.element.hidden = !every.value),
  });
  reports.element.hidden = true;
  async function submit(): Promise<void> {
    const schedule = every.value ? { recurring: true, delay: every.valueAsNumber, report_changes: reports.input.checked } : {};
    const id = await submitTarget(actor.name(), {
      target: target.value.trim(),
      dataset: dataset.value.trim() || "default",
      ...schedule,
    });
    if (every.value) go("schedules");
    else go(id ? "trace" : "traces", { id: id ?? "" });
  }
  return form(
    "card padded stack",
    submit,
    div("titles", h("h3", {}, "Submit a target"), note("Point one actor at a domain, a URL or a name, once or again and again.")),
    field("Target", target),
    actor.element,
    div("pairs", field("Dataset", dataset), field("Repeat every (seconds)", every)),
    reports.element,
    h("button", { className: "primary" }, "Start"),
  );
}

export function addFiles(files: File[]): void {
  const room = Math.max(0, MOST_UPLOADS - uploads.children.length);
  if (files.length > room)
    notify("failed", `${files.length - room} of these were not taken: close some of the ${MOST_UPLOADS} that are open first.`);
  const added = files.slice(0, room).map((file) => new Upload(file).element);
  uploads.prepend(...added);
  if (!uploads.isConnected) go("start");
  requestAnimationFrame(() => added[0]?.focus());
}

function intakeCard(): HTMLElement {
  const placeholder = "hxxps://login[.]example.org/verify\n192.0.2.7\n…or a whole report";
  const text = h("textarea", {
    name: "pasted",
    rows: 4,
    required: true,
    placeholder,
    ariaLabel: "Text to read",
    spellcheck: false,
  });
  const input = h("input", { type: "file", multiple: true, className: "unseen" });
  const formats = span("muted", "Text, lists, CSV, HTML, email, STIX, MISP, or documents as JSON");
  const zone = h("label", { className: "drop" }, input, icon("upload"), h("b", {}, "Drop a file here, or choose one"), formats);
  input.onchange = () => {
    addFiles([...(input.files ?? [])]);
    input.value = "";
  };
  zone.ondragenter = () => zone.classList.add("over");
  zone.ondragleave = zone.ondrop = () => zone.classList.remove("over");
  const titles = div(
    "titles",
    h("h3", {}, "Add what you have"),
    note("You see what Starflow recognises before it stores anything."),
  );
  const paste = (): void => addFiles([new File([text.value], "Pasted text")]);
  return form("card padded stack", paste, titles, text, h("button", {}, "Preview"), zone);
}

export function starters(view: View): HTMLElement {
  const actor = new ActorPicker();
  const element = div(
    "",
    div("columns writes", intakeCard(), targetForm(actor)),
    div("only-reads", emptyState("key", "This key may only read", "To add something, enter a key with the role write.")),
  );
  poll(view, () => actor.load().then(() => 10_000));
  return element;
}

export function startView(view: View): void {
  view.root.append(
    heading("Start here", "Whatever you add is stored, and offered to the actors that subscribe to it."),
    starters(view),
    uploads,
  );
}
