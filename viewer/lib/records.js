// What can be done with a record of any kind.

import { api } from "./api.js";
import { openDialog } from "./dialogs.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { ago } from "./format.js";
import { live } from "./live.js";
import { byWriter, kindCount } from "./names.js";
import { bullets, disclosure, section, toast } from "./parts.js";
import { formButton, writeButton } from "./writes.js";

export const loadRecord = async (id) => (await api.get("/record", { id })).record;

/** A live view of one record: `render(record, versions, kind)`. */
export function recordDetail(page, id, render) {
  return live(page, {
    watch: "*",
    load: () => api.get("/record", { id }),
    render: ({ record, versions, kind }) => render(record, versions, kind),
  });
}

/** A record's earlier versions, newest first, each as a diff of `textOf(record)`. */
export function versionHistory(record, versions, textOf, restore) {
  const texts = [...versions.map((version) => version.record), record].map(textOf);
  const changes = versions.map(
    ({ record: earlier, replacedAt, replacedBy }, at) =>
      texts[at] !== texts[at + 1] &&
      disclosure(
        ["Changed ", ago(replacedAt), byWriter(replacedBy)],
        diff(texts[at], texts[at + 1]),
        restore &&
          texts[at] !== texts.at(-1) &&
          writeButton("Go back to before this", () => restore(earlier)),
      ),
  );
  return section("Earlier versions", changes.reverse());
}

/** What POST /forget would remove, given its fields. */
export async function forgetPlan(selection) {
  const plan = await api.post("/forget", { ...selection, dryRun: true });
  const kinds = (counts = {}) => bullets(Object.entries(counts).map((each) => kindCount(...each)));
  return [
    section("This erases", kinds(plan.matched) || h("p", "Nothing: it is already gone.")),
    section("And what was derived from it", kinds(plan.derived)),
    section("It is also removed from", kinds(plan.trimmed)),
    h("p.muted", "Earlier versions go too. This cannot be undone."),
  ];
}

/** Names a record and what would go with it, and erases that once confirmed. */
export function forgetButton(page, selection, { label = "Forget", what, name, closes = true }) {
  async function preview() {
    openDialog({
      title: `${label} ${what}?`,
      content: [name && h("blockquote", [name]), await forgetPlan(selection)],
      action: label,
      tone: "destroy",
      async submit() {
        await api.post("/forget", selection);
        toast("Erased");
        if (closes) page.closeRecord();
      },
    });
  }
  return formButton(`${label}…`, preview, { tone: "danger" });
}
