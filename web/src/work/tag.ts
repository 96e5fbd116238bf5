import { getDocument, post } from "../api/client";
import { annotationOf } from "../document/read";
import { notify } from "../ui/actions";
import { openDialog } from "../ui/dialog";
import { field, h } from "../ui/dom";
import { count, number } from "../ui/format";
import { naming, type Subject } from "./subject";

function tagsIn({ value }: HTMLInputElement): string[] {
  return value
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
}

export async function askToTag(subject: Subject): Promise<boolean> {
  const [only, ...others] = "ids" in subject ? subject.ids : [];
  const present = only !== undefined && others.length === 0 ? annotationOf(await getDocument(only)) : { tags: [], note: "" };
  const add = h("input", { name: "add", placeholder: "with commas between" });
  const remove = h("input", { name: "remove", placeholder: present.tags.join(", ") });
  const text = h("textarea", { name: "note", rows: 3, value: present.note });

  async function submit(): Promise<void> {
    const asked = {
      ...naming(subject),
      add: tagsIn(add),
      remove: tagsIn(remove),
      note: text.value === present.note ? undefined : text.value,
    };
    if (asked.add.length + asked.remove.length === 0 && asked.note === undefined)
      throw new Error("Give a tag to add or remove, or a note.");
    const { changed, failed, errors } = await post<{ changed: number; failed: number; errors: { msg: string }[] }>(
      "/tags",
      asked,
      { long: true },
    );
    notify(
      failed > 0 ? "failed" : "done",
      `Changed ${count(changed, "document")}.`,
      failed > 0 && ` ${number(failed)} could not be tagged: ${errors[0]?.msg ?? ""}`,
    );
  }
  const body = [field("Add tags", add), field("Remove tags", remove), field("Note", text)];
  return openDialog({ title: `Tag ${subject.name}`, body, verb: "Save", submit });
}
