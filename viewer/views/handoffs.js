import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { openDialog } from "../lib/dialogs.js";
import { diff } from "../lib/diff.js";
import { h } from "../lib/dom.js";
import { choice } from "../lib/filters.js";
import { ago, number } from "../lib/format.js";
import { createDialog, editDialog, fieldsOf } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { agentName, AGENTS, authorOf, lookUp } from "../lib/names.js";
import {
  badge,
  bullets,
  codeBlock,
  copyButton,
  disclosure,
  heading,
  prose,
  section,
} from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { forgetButton, loadRecord, versionHistory } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";
import { formButton, offerUndo, writeButton } from "../lib/writes.js";

const VALUE = { value: { label: "Text", rows: 4, required: true } };
const ENTRY = { key: { label: "Entry", required: true, placeholder: "goal" }, ...VALUE };

registerView({
  name: "handoffs",
  title: "Handoffs",
  about:
    "A note for an agent waits here until its next session starts. A channel's is read on request.",
  group: "underway",
  order: 40,
  icon: "M2.5 5h10l-2.5-2.5M13.5 11h-10l2.5 2.5",
  kinds: ["working_memory"],
  counter: {
    watch: ["working_memory"],
    load: async (project) =>
      (await api.get("/working-memory", { project, waiting: true, limit: 0 })).total,
  },
  render: (page) =>
    browse(page, {
      watch: ["working_memory"],
      filters: [choice(page, "waiting", "All handoffs", { true: "Waiting" })],
      buttons: [formButton("New handoff", () => addHandoff(page), { tone: "primary" })],
      async load(fields) {
        const { workingMemories, total } = await api.get("/working-memory", fields);
        return { items: workingMemories, total };
      },
      empty: {
        title: "No handoffs yet",
        hint: "Leave a note for an agent's next session. Agents also leave them for each other.",
      },
      row: (handoff) => ({
        title: titleOf(handoff),
        text: textOf(handoff).replaceAll("\n", " · "),
        meta: [stateBadge(handoff), placeIn(page, handoff), authorOf(handoff)],
        aside: ago(handoff.updatedAt),
      }),
      detail: (pane, id) =>
        live(pane, {
          watch: "*",
          load: () => loadHandoff(page, id),
          render: (found) => handoffDetail(page, found),
        }),
    }),
});

const whose = ({ scope, name, project }) => ({ [scope]: name, project });
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const titleOf = ({ scope, name }) =>
  scope === "agent" ? `For ${agentName(name)}` : `Channel ${name}`;
const textOf = ({ entries }) =>
  Object.entries(entries)
    .map(([key, value]) => `${key}: ${asText(value)}`)
    .join("\n");
const save = (handoff, fields) =>
  api.post("/working-memory", {
    ...whose(handoff),
    expectedUpdatedAt: handoff.updatedAt,
    ...fields,
  });

function stateBadge({ scope, waiting, takings }) {
  if (scope !== "agent") return null;
  return waiting ? badge("waiting", "warn") : takings ? badge("taken", "ok") : badge("not sent");
}

async function loadHandoff(page, id) {
  const { record: handoff, versions } = await api.get("/record", { id });
  const project = handoff.project ?? page.project;
  // With no project, the briefing would mix what every one of them knows.
  const brief = project && (await api.get("/handoff", { ...whose(handoff), project }));
  return { handoff, versions, project, brief };
}

function handoffDetail(page, { handoff, versions, project, brief }) {
  const { id, scope, name, waiting, takings = [] } = handoff;
  const change = (fields) => {
    page.stayOn(id);
    return save(handoff, fields);
  };
  async function remove(key, value) {
    const { workingMemory: left } = await change({ remove: [key] });
    offerUndo(`Removed “${key}”.`, () =>
      save(left, { entries: { [key]: value }, waiting: Boolean(waiting) }),
    );
  }
  const entry = ([key, value]) =>
    h(
      ".advice",
      h("div", h("strong", key), prose(asText(value))),
      h(
        ".buttons",
        formButton("Edit", () => editEntry(page, handoff, key)),
        writeButton("Remove", () => remove(key, value)),
      ),
    );
  const taking = ({ agent, at, sessionId }) => [
    `${agentName(agent) ?? "A session"}, `,
    ago(at),
    ": ",
    recordLink(sessionId),
  ];
  const restore = ({ entries }) =>
    change({
      entries,
      remove: Object.keys(handoff.entries).filter((key) => !Object.hasOwn(entries, key)),
    });
  const entries = Object.entries(handoff.entries);
  return [
    heading(
      titleOf(handoff),
      [stateBadge(handoff), placeOf(handoff), authorOf(handoff), ago(handoff.updatedAt)],
      [
        formButton("Add an entry…", () => addEntry(page, handoff)),
        scope === "agent" &&
          entries.length > 0 &&
          writeButton(waiting ? "Withdraw" : takings.length ? "Send again" : "Send", () =>
            change({ waiting: !waiting }),
          ),
        forgetButton(page, { ids: [id] }, { what: "this handoff", name: titleOf(handoff) }),
      ],
    ),
    waiting && h("p.muted", whoTakesIt(name)),
    section("Entries", entries.length > 0 && h(".card.flush", entries.map(entry))),
    section("Taken by", bullets(takings.map(taking).reverse())),
    section(
      "A briefing to paste",
      brief
        ? disclosure(
            `For ${project}: ${number(brief.tokens)} of ${number(brief.budget)} tokens`,
            codeBlock(brief.handoff),
            copyButton(brief.handoff),
          )
        : h("p.muted", "Choose a project to see the briefing that it makes there."),
    ),
    versionHistory(handoff, versions, textOf, restore),
  ];
}

function whoTakesIt(name) {
  return lookUp(AGENTS, name)
    ? `The next ${agentName(name)} session is given this as it starts.`
    : `The next session that starts with AGENT_ID=${name} is given this.`;
}

/** Set an entry, but ask before replacing one of that name. Returns the handoff's id. */
async function setEntry(place, { key, value }, { askFirst }) {
  const { workingMemories } = await api.get("/working-memory", whose(place));
  const current = workingMemories.find(({ project }) => project === place.project);
  const old = current && lookUp(current.entries, key.trim());
  if (old !== undefined && old !== value) {
    const warning = `There is an entry called “${key}” already. This would change it:`;
    askFirst(asText(old), "Replace it", warning, diff(asText(old), value));
  }
  return (await save(current ?? place, { entries: { [key]: value } })).workingMemory.id;
}

function addHandoff(page) {
  const scope = { label: "For", options: { agent: "An agent", channel: "A channel" }, half: true };
  const name = { label: "Called", required: true, suggestions: Object.keys(AGENTS), half: true };
  createDialog(page, {
    title: "New handoff",
    fields: { scope, name, ...ENTRY },
    save: (values, form) => setEntry({ ...values, name: sourceOf(values) }, values, form),
  });
}

/** "Claude Code" means the agent that the hook calls "claude-code". */
function sourceOf({ scope, name }) {
  const isMeant = (source) =>
    [source, AGENTS[source].toLowerCase()].includes(name.trim().toLowerCase());
  return (scope === "agent" && Object.keys(AGENTS).find(isMeant)) || name;
}

function addEntry(page, handoff) {
  page.stayOn(handoff.id);
  openDialog({
    title: "Add an entry",
    place: `${titleOf(handoff)}, ${handoff.project ?? "every project"}`,
    content: fieldsOf(ENTRY),
    submit: (values, form) => setEntry({ ...handoff, updatedAt: null }, values, form),
  });
}

function editEntry(page, handoff, key) {
  page.stayOn(handoff.id);
  const set = (current, value) => save(current, { entries: { [key]: value } });
  editDialog({
    title: `Edit “${key}”`,
    record: handoff,
    fields: VALUE,
    valuesOf: ({ entries }) => ({ value: asText(lookUp(entries, key)) }),
    load: () => loadRecord(handoff.id),
    save: ({ value }, current) => set(current, value),
    saveAsNew: async ({ value }) => page.open((await set(handoff, value)).workingMemory.id),
  });
}
