import { api, unlessGone } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice } from "../lib/filters.js";
import { ago, count } from "../lib/format.js";
import { createDialog, editDialog, field } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { byWriter, lookUp, writerName } from "../lib/names.js";
import {
  badge,
  bullets,
  chips,
  heading,
  metaLine,
  notice,
  properties,
  prose,
  section,
} from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { forgetButton, loadRecord } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";
import { formButton, offerUndo, writeButton } from "../lib/writes.js";

const KINDS = ["action", "action_edge", "gate"];
const MOST_TO_CHOOSE_FROM = 1000;
const TONES = { pending: null, active: "accent", blocked: "warn", done: "ok", cancelled: null };
// The first button of one status undoes the first of the last, so a slip finishes nothing.
const MOVES = {
  pending: { Start: "active", "Mark done": "done", Cancel: "cancelled" },
  active: { "Put back": "pending", "Mark done": "done", Cancel: "cancelled" },
  blocked: { Unblock: "pending", "Mark done": "done", Cancel: "cancelled" },
};
// Edge type: what it means from its source, and from its target.
const LINKS = {
  requires: ["Needs", "Blocks"],
  gated_by: ["Waits at", "Holds up"],
  unlocks: ["Unlocks", "Unlocked by"],
  spawned_by: ["Came from", "Led to"],
  conflicts_with: ["Conflicts with", "Conflicts with"],
};
const FIELDS = {
  title: { label: "Title", required: true },
  description: { label: "Description", rows: 3, hint: "optional" },
  priority: {
    label: "Priority",
    type: "number",
    value: 5,
    required: true,
    hint: "higher first",
    half: true,
  },
  assignedTo: { label: "Assigned to", hint: "optional", half: true },
};

registerView({
  name: "actions",
  title: "Actions",
  about: "What is still to do: what can start now, then what waits and for what.",
  group: "underway",
  order: 20,
  icon: "M2.5 4l1.2 1.2L6 3M2.5 11l1.2 1.2L6 10M8.5 4.5h5M8.5 11.5h5",
  kinds: ["action"],
  render: (page) =>
    browse(page, {
      watch: KINDS,
      filters: [choice(page, "status", "All open", Object.keys(TONES))],
      buttons: [formButton("New action", () => addAction(page), { tone: "primary" })],
      async load(query) {
        const { actions, total } = await api.get(
          query.status ? "/actions" : "/actions/board",
          query,
        );
        return { items: actions, total };
      },
      empty: {
        title: "No open actions",
        hint: "Agents record follow-up work here. You can add your own.",
      },
      row: ({ waitsFor = [], ...action }) => ({
        title: action.title,
        text: waitsFor.length > 0 && `Waits for: ${waitsFor.map(obstacle).join("; ")}`,
        meta: [
          waitsFor.length ? badge("blocked", "warn") : statusBadge(action),
          `priority ${action.priority}`,
          action.assignedTo,
          placeIn(page, action),
        ],
        aside: ago(action.updatedAt),
      }),
      detail: (pane, id) =>
        live(pane, {
          watch: KINDS,
          load: () => loadAction(id),
          render: (found) => actionDetail(page, found),
        }),
    }),
});

const statusBadge = ({ status }) => badge(status, lookUp(TONES, status));
const obstacle = ({ title, status }) => (status === "cancelled" ? `${title} (cancelled)` : title);
const update = ({ id, updatedAt }, fields) =>
  api.post("/actions/update", { actionId: id, expectedUpdatedAt: updatedAt, ...fields });

async function loadAction(id) {
  const found = await api.get("/actions/get", { actionId: id });
  async function follow({ type, sourceActionId, targetActionId }) {
    const isIncoming = targetActionId === id;
    const other = await unlessGone(
      api.get("/record", { id: isIncoming ? sourceActionId : targetActionId }),
    );
    const label = lookUp(LINKS, type)?.[Number(isIncoming)] ?? type;
    return other && { label, edge: { type, sourceActionId, targetActionId }, ...other };
  }
  return { ...found, links: (await Promise.all(found.edges.map(follow))).filter(Boolean) };
}

function actionDetail(page, { action, links, children, blockers, history }) {
  const move = ([label, status]) =>
    !(label === "Unblock" && blockers.length) &&
    writeButton(label, async () => {
      page.stayOn(action.id);
      const { action: moved, unblocked } = await update(action, { status });
      const freed = unblocked.length ? ` That freed ${count(unblocked.length, "action")}.` : "";
      offerUndo(`Now ${moved.status}.${freed}`, () => update(moved, { status: action.status }));
    });
  const linked = (label) =>
    section(
      label,
      links.filter((each) => each.label === label).map((each) => linkLine(page, action, each)),
    );
  const note = ({ text, author, createdAt }) => [
    prose(text),
    metaLine([writerName(author), ago(createdAt)]),
  ];
  return [
    heading(
      action.title,
      [statusBadge(action), `priority ${action.priority}`, placeOf(action)],
      [
        Object.entries(lookUp(MOVES, action.status) ?? { Reopen: "pending" }).map(move),
        formButton("Edit", () => editAction(page, action)),
        formButton("Link…", () => addLink(page, action)),
        formButton("Add a note…", () => addNote(page, action)),
        forgetButton(
          page,
          { ids: [action.id] },
          { label: "Delete", what: "this action", name: action.title },
        ),
      ],
    ),
    action.status === "blocked" &&
      blockers.some(({ status }) => status === "cancelled") &&
      notice("warn", "It needs a cancelled action. Remove that link, or reopen the other."),
    prose(action.description),
    section("Result", prose(action.result)),
    [...new Set(links.map(({ label }) => label))].map(linked),
    section(
      "Parts",
      children.map((child) => actionLine(child)),
    ),
    section("Notes", bullets(action.notes?.map(note))),
    section(
      "Details",
      properties({
        Created: [ago(action.createdAt), byWriter(action.author ?? action.createdBy)],
        "Assigned to": action.assignedTo,
        "Claimed by": Date.parse(action.lease?.expiresAt) > Date.now() && action.lease.agentId,
        "Part of": recordLink(action.parentId),
        Session: recordLink(action.sessionId),
        Tags: chips(action.tags),
      }),
    ),
    section("History", bullets(history.map(historyLine).reverse())),
  ];
}

function actionLine(other, ...buttons) {
  return h(".linked-action", statusBadge(other), recordLink(other.id, other.title), buttons);
}

function linkLine(page, action, { edge, kind, record: other }) {
  async function remove() {
    page.stayOn(action.id);
    await api.delete("/actions/edges", edge);
    offerUndo("The link is removed.", () => api.post("/actions/edges", edge));
  }
  const resolve = (label, status) =>
    other.status !== status &&
    writeButton(label, () => api.post("/gates/resolve", { gateId: other.id, status }));
  return actionLine(
    other,
    kind === "gate" && [resolve("Pass", "passed"), resolve("Fail", "failed")],
    writeButton("Remove", remove),
  );
}

function historyLine({ at, by, changes: { status, ...others } }) {
  const names = Object.keys(others).map((name) => (name === "assignedTo" ? "assignee" : name));
  const parts = [
    status && `${status.from} → ${status.to}`,
    names.length && `Changed ${names.join(", ")}`,
  ];
  return [parts.filter(Boolean).join(". "), h("span.muted", byWriter(by), ", ", ago(at))];
}

function addAction(page) {
  const save = async (values) => (await api.post("/actions", values)).action.id;
  createDialog(page, { title: "New action", fields: FIELDS, save });
}

function editAction(page, action) {
  page.stayOn(action.id);
  editDialog({
    title: "Edit action",
    record: action,
    fields: { ...FIELDS, result: { label: "Result", rows: 2, hint: "what came of it" } },
    load: () => loadRecord(action.id),
    save: (changed, current) => update(current, changed),
  });
}

function addNote(page, action) {
  page.stayOn(action.id);
  openDialog({
    title: "Add a note",
    place: action.title,
    content: field("Note", "note", { rows: 4, required: true }),
    submit: (values) => update({ id: action.id }, values),
  });
}

async function addLink(page, action) {
  page.stayOn(action.id);
  const query = { project: action.project, open: true, limit: MOST_TO_CHOOSE_FROM };
  const { actions, total } = await api.get("/actions", query);
  const others = actions.filter(({ id }) => id !== action.id);
  if (!others.length) throw new Error("There is no other open action to link this one to.");
  const types = Object.entries(LINKS).map(([type, [label]]) => [type, label]);
  openDialog({
    title: "Link to another action",
    place: action.title,
    content: [
      field("This action", "type", { options: Object.fromEntries(types) }),
      field("The other", "targetActionId", {
        options: Object.fromEntries(others.map(({ id, title }) => [id, title])),
        hint: total > actions.length && `the ${count(actions.length, "action")} changed last`,
      }),
    ],
    async submit(values) {
      const isCycle = (error) => error.status === 409;
      await api.post("/actions/edges", { ...values, sourceActionId: action.id }).catch((error) => {
        throw isCycle(error)
          ? new Error("That one waits for this, so neither could start.")
          : error;
      });
    },
  });
}
