// What can be done with a record of any kind.

import { api } from "./api.js";
import { openDialog } from "./dialogs.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { ago, count, words } from "./format.js";
import { live } from "./live.js";
import { bullets, button, disclosure, section, toast } from "./parts.js";
import { go } from "./router.js";

/** A live view of one record: `render(record, versions, kind)`. */
export function recordDetail(page, id, render) {
  return live(page, {
    watch: "*",
    load: () => api.get("/record", { id }),
    render: ({ record, versions, kind }) => render(record, versions, kind),
  });
}

/** A record's earlier versions, newest first, each as a diff of `textOf(record)`. */
export function versionHistory(record, versions, textOf) {
  const texts = [...versions.map((version) => version.record), record].map(textOf);
  const changes = versions.map(
    ({ replacedAt, replacedBy }, at) =>
      texts[at] !== texts[at + 1] &&
      disclosure(
        ["Changed ", ago(replacedAt), ` by ${replacedBy}`],
        diff(texts[at], texts[at + 1]),
      ),
  );
  return section("Earlier versions", changes.reverse());
}

/**
 * Says what POST /forget would remove, and removes it once confirmed. `chosen` is that route's
 * fields, or a function that finds them.
 */
export function forgetButton(page, chosen, { label = "Forget", what, closes = true }) {
  async function preview() {
    const selection = typeof chosen === "function" ? await chosen() : chosen;
    const plan = await api.post("/forget", { ...selection, dryRun: true });
    const kinds = (counts = {}) =>
      bullets(Object.entries(counts).map(([kind, amount]) => count(amount, words(kind))));
    openDialog({
      title: `${label.split(" ")[0]} ${what}?`,
      content: [
        section("This erases", kinds(plan.matched) || h("p", "Nothing: it is already gone.")),
        section("And what was derived from it", kinds(plan.derived)),
        section("It is also removed from", kinds(plan.trimmed)),
        h("p.muted", "Earlier versions go too. This cannot be undone."),
      ],
      action: label,
      tone: "destroy",
      async submit() {
        await api.post("/forget", selection);
        toast("Erased");
        if (closes) go(page.link(null), { replace: true });
        page.refresh();
      },
    });
  }
  return button(`${label}…`, preview, { tone: "danger" });
}
