import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice } from "../lib/filters.js";
import { ago, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import {
  badge,
  bullets,
  button,
  chips,
  heading,
  metaLine,
  properties,
  prose,
  recordLink,
  section,
  toast,
} from "../lib/parts.js";
import { forgetButton } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

const KINDS = ["action", "action_edge"];
const TONES = { pending: null, active: "accent", blocked: "warn", done: "ok", cancelled: null };
const MOVES = {
  pending: { Start: "active", "Mark done": "done", Cancel: "cancelled" },
  active: { "Mark done": "done", "Put back": "pending", Cancel: "cancelled" },
  blocked: { "Mark done": "done", Unblock: "pending", Cancel: "cancelled" },
};
// Edge type: what it means from its source, and from its target.
const LINKS = {
  requires: ["Needs", "Blocks"],
  gated_by: ["Needs", "Blocks"],
  unlocks: ["Unlocks", "Unlocked by"],
  spawned_by: ["Came from", "Led to"],
  conflicts_with: ["Conflicts with", "Conflicts with"],
};

registerView({
  name: "actions",
  title: "Actions",
  about: "The frontier is what can be worked on now, most pressing first.",
  group: "Work",
  order: 10,
  kinds: ["action"],
  render: (page) =>
    browse(page, {
      watch: KINDS,
      filters: [choice(page, "status", "Frontier, then blocked", Object.keys(TONES))],
      buttons: [button("New action", () => addAction(page), { tone: "primary" })],
      load: loadActions,
      empty: {
        title: "No open actions",
        hint: "Agents record follow-up work here. You can add your own.",
      },
      row: (action) => ({
        title: action.title,
        text: action.waitsFor?.length > 0 && `Waits for: ${action.waitsFor.join("; ")}`,
        meta: [
          statusBadge(action),
          `priority ${action.priority}`,
          action.assignedTo,
          !page.project && action.project,
        ],
        aside: ago(action.updatedAt),
      }),
      detail: (pane, id) =>
        live(pane, {
          watch: KINDS,
          load: () => loadAction(id),
          render: (found) => actionDetail(pane, id, found),
        }),
    }),
});

const statusBadge = ({ status }) => badge(status, TONES[status]);

async function loadActions({ project, status, limit, offset }) {
  const ready = status
    ? { frontier: [], total: 0 }
    : await api.get("/frontier", { project, limit: offset + limit });
  const first = ready.frontier.slice(offset).map(({ action }) => action);
  const fields = {
    project,
    limit,
    status: status ?? "blocked",
    offset: Math.max(offset - ready.total, 0),
  };
  const { actions, total } = await api.get("/actions", fields);
  const rest = await Promise.all(actions.slice(0, limit - first.length).map(withBlockers));
  return { items: [...first, ...rest], total: ready.total + total };
}

async function withBlockers(action) {
  if (action.status !== "blocked") return action;
  const { blockers } = await api.get("/actions/get", { actionId: action.id });
  return { ...action, waitsFor: blockers.map(({ title }) => title) };
}

async function loadAction(id) {
  const found = await api.get("/actions/get", { actionId: id });
  async function follow({ type, sourceActionId, targetActionId }) {
    const isIncoming = targetActionId === id;
    const { record } = await api.get("/record", {
      id: isIncoming ? sourceActionId : targetActionId,
    });
    return { label: LINKS[type]?.[Number(isIncoming)] ?? type, action: record };
  }
  return { ...found, links: await Promise.all(found.edges.map(follow)) };
}

function actionDetail(page, id, { action, links, children, blockers, history }) {
  const move = ([label, status]) =>
    !(label === "Unblock" && blockers.length) &&
    button(label, async () => {
      const { unblocked } = await api.post("/actions/update", { actionId: id, status });
      if (unblocked.length) toast(`That freed ${count(unblocked.length, "action")}`);
      go(page.link(id), { replace: true });
      page.refresh();
    });
  const moves = Object.entries(MOVES[action.status] ?? { Reopen: "pending" }).map(move);
  const line = (other) =>
    h("p.linked-action", statusBadge(other), recordLink(other.id, other.title));
  const linked = (label) =>
    section(
      label,
      links.filter((each) => each.label === label).map((each) => line(each.action)),
    );
  const change = ({ at, by, changes }) => [
    changes.status
      ? `${changes.status.from} → ${changes.status.to}`
      : `Changed ${Object.keys(changes).join(", ")}`,
    h("span.muted", ` by ${by}, `, ago(at)),
  ];
  return [
    heading(
      action.title,
      [statusBadge(action), `priority ${action.priority}`, action.project],
      [moves, forgetButton(page, { ids: [id] }, { label: "Delete", what: "this action" })],
    ),
    prose(action.description),
    section("Result", prose(action.result)),
    [...new Set(links.map(({ label }) => label))].map(linked),
    section("Parts", children.map(line)),
    section(
      "Notes",
      bullets(
        action.notes?.map((note) => [
          prose(note.text),
          metaLine([note.author, ago(note.createdAt)]),
        ]),
      ),
    ),
    section(
      "Details",
      properties({
        Created: ago(action.createdAt),
        "Created by": action.createdBy !== "unknown" && action.createdBy,
        "Assigned to": action.assignedTo,
        "Claimed by": Date.parse(action.lease?.expiresAt) > Date.now() && action.lease.agentId,
        "Part of": recordLink(action.parentId),
        Session: recordLink(action.sessionId),
        Tags: chips(action.tags),
      }),
    ),
    section("History", bullets(history.map(change).reverse())),
  ];
}

function addAction(page) {
  openDialog({
    title: `New action for ${page.project ?? "every project"}`,
    content: [
      field("Title", "title", { required: true }),
      field("Description", "description", { rows: 3, hint: "optional" }),
      field("Priority", "priority", {
        type: "number",
        min: 1,
        max: 10,
        value: 5,
        hint: "10 comes first",
      }),
    ],
    action: "Save",
    async submit(values) {
      const { action } = await api.post("/actions", { ...values, project: page.project });
      go(page.link(action.id));
      page.refresh();
    },
  });
}
