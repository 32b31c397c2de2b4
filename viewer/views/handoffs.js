import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { ago, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, button, codeBlock, copyButton, heading, section, table } from "../lib/parts.js";
import { forgetButton } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

registerView({
  name: "handoffs",
  title: "Handoffs",
  about: "Each agent's working memory and each channel's context, and the briefing they make.",
  group: "Work",
  order: 45,
  kinds: ["working_memory"],
  render: (page) =>
    browse(page, {
      watch: ["working_memory"],
      buttons: [button("New working memory", () => setEntry(page), { tone: "primary" })],
      async load(fields) {
        const { workingMemories, total } = await api.get("/working-memory", fields);
        return { items: workingMemories, total };
      },
      empty: {
        title: "No working memory yet",
        hint: "Agents save theirs with memory_handoff, to brief each other.",
      },
      row: (memory) => ({
        title: memory.name,
        text: Object.keys(memory.entries).join(", "),
        meta: [badge(memory.scope), memory.project ?? "every project"],
        aside: ago(memory.updatedAt),
      }),
      detail: (pane, id) =>
        live(pane, {
          watch: "*",
          load: () => loadHandoff(page, id),
          render: (found) => handoffDetail(pane, found),
        }),
    }),
});

const whose = ({ scope, name, project }) => ({ [scope]: name, project });

async function loadHandoff(page, id) {
  const { record: memory } = await api.get("/record", { id });
  const project = memory.project ?? page.project;
  return { memory, brief: await api.get("/handoff", { ...whose(memory), project }) };
}

function handoffDetail(page, { memory, brief }) {
  const remove = (key) =>
    button("Remove", async () => {
      await api.post("/working-memory", { ...whose(memory), remove: [key] });
      page.refresh();
    });
  const rows = Object.entries(memory.entries).map(([key, value]) => [
    key,
    typeof value === "string" ? value : JSON.stringify(value),
    remove(key),
  ]);
  return [
    heading(
      memory.name,
      [badge(memory.scope), memory.project ?? "every project"],
      [
        button("Set an entry…", () => setEntry(page, memory)),
        copyButton(brief.handoff, "Copy the briefing"),
        forgetButton(page, { ids: [memory.id] }, { what: "this working memory" }),
      ],
    ),
    section("Entries", rows.length > 0 && table(["Name", "Value", "Change"], rows)),
    section(
      "The briefing",
      h("p.muted", `${number(brief.tokens)} of ${number(brief.budget)} tokens`),
      codeBlock(brief.handoff),
    ),
  ];
}

function setEntry(page, memory) {
  openDialog({
    title: memory ? "Set an entry" : `New working memory for ${page.project ?? "every project"}`,
    content: [
      !memory && field("For", "scope", { options: { agent: "An agent", channel: "A channel" } }),
      !memory && field("Called", "name", { required: true }),
      field("Entry", "key", { required: true, hint: "such as goal" }),
      field("Value", "value", { rows: 3, required: true }),
    ],
    action: "Save",
    async submit({ key, value, ...chosen }) {
      const place = whose(memory ?? { ...chosen, project: page.project });
      const reply = await api.post("/working-memory", { ...place, entries: { [key]: value } });
      go(page.link(reply.workingMemory.id));
      page.refresh();
    },
  });
}
