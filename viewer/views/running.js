// The sessions that are at work now, by project and branch.

import { api } from "../lib/api.js";
import { listRow } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { agentName, authorOf } from "../lib/names.js";
import { badge, notice } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";
import { sessionTitle } from "../lib/sessions.js";
import { emptyState } from "../lib/states.js";

const MOST_SHOWN = 40;
// An agent that is closed or killed may never say that its session ended.
const QUIET_MS = 30 * 60_000;
const POLL_MS = 60_000;

registerView({
  name: "running",
  title: "Running now",
  about: "Sessions that have not ended and did something in the last half hour, by branch.",
  group: "underway",
  order: 10,
  icon: "M1.5 8h3l2-5 3 10 2-5h3",
  counter: { watch: ["session"], load: async (project) => (await running(project, 0)).total },
  render(page) {
    async function load() {
      const { sessions, total } = await running(page.project, MOST_SHOWN);
      return { sessions: await Promise.all(sessions.map(withLastStep)), total };
    }
    const watch = ["session", "observation", "summary"];
    return h(".sheet.narrow", live(page, { load, render: branches, watch, every: POLL_MS }));
  },
});

function running(project, limit) {
  const since = new Date(Date.now() - QUIET_MS).toISOString();
  return api.get("/sessions", { project, status: "active", since, limit });
}

async function withLastStep(session) {
  const query = { sessionId: session.id, order: "newest", limit: 1, format: "compact" };
  return { ...session, last: (await api.get("/observations", query)).observations[0] };
}

function branches({ sessions, total }) {
  if (!total) {
    const action = h("a.button", { href: link("sessions") }, "See earlier sessions");
    return emptyState({ title: "No agent is at work", action });
  }
  const groups = Map.groupBy(sessions, ({ project, branch }) => JSON.stringify([project, branch]));
  return [
    total > sessions.length &&
      notice("warn", `These are the newest ${sessions.length} of ${total}.`),
    [...groups.values()].map(branchCard),
  ];
}

function branchCard(sessions) {
  const [{ project, branch }] = sessions;
  const checkouts = sessions.map(({ worktree }) => worktree).filter(Boolean);
  const row = (session) =>
    listRow(
      {
        title: sessionTitle(session),
        text: session.last && `Last: ${session.last.title}`,
        meta: [
          agentName(session.source),
          authorOf(session),
          count(session.observationCount, "step"),
          h("span", "started ", ago(session.startedAt)),
        ],
        aside: ago(session.updatedAt ?? session.startedAt),
      },
      { href: link("sessions", session.id) },
    );
  return h(
    "section.card.flush",
    h(
      "h2",
      project,
      branch ? h("code", branch) : h("span.muted", "branch not known"),
      new Set(checkouts).size < checkouts.length && badge("sharing one checkout", "warn"),
    ),
    sessions.map(row),
  );
}
