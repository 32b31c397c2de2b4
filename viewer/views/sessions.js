import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { fill, h, redraw } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago, count, dateTime, duration } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { live } from "../lib/live.js";
import { agentName, AGENTS, authorOf } from "../lib/names.js";
import {
  badge,
  bullets,
  chips,
  disclosure,
  heading,
  metaLine,
  prose,
  section,
  withCode,
} from "../lib/parts.js";
import { highlighted } from "../lib/ranking.js";
import { forgetButton } from "../lib/records.js";
import { link, registerView } from "../lib/router.js";
import { sessionTitle } from "../lib/sessions.js";
import { emptyState, nothingCaptured } from "../lib/states.js";
import { stepRow } from "../lib/steps.js";
import { recordLink } from "../lib/titles.js";
import { formButton, writeButton } from "../lib/writes.js";
import { forgetSessions } from "./forget-sessions.js";
import { MOMENTS, toldFacts, toldText } from "./told.js";

const FILES_IN_VIEW = 12;
// Rewriting a summary sends no frame on the stream.
const SUMMARY_POLL_MS = 20_000;
const TABS = {
  summary: ["Summary", summaryTab],
  observations: ["Steps", observationsTab],
  told: ["What it was told", toldTab],
};

registerView({
  name: "sessions",
  title: "Sessions",
  about: "What each run of an agent did.",
  group: "happened",
  order: 10,
  icon: "M2 3h12v10H2zM4.5 6.5l2 1.5-2 1.5M8.5 10h3",
  sharesId: true,
  kinds: ["session", "summary"],
  locate: (record) => [record.sessionId ?? record.id],
  render(page) {
    let listed = [];
    return browse(page, {
      watch: ["session", "summary", "observation"],
      filters: [
        searchBox(page, "Search sessions"),
        choice(page, "source", "All agents", AGENTS),
        choice(page, "status", "Any status", ["active", "completed"]),
      ],
      buttons: [
        formButton("Forget several…", () => forgetSessions(page, listed), { tone: "danger" }),
      ],
      load: listSessions,
      onDraw: (sessions) => (listed = sessions),
      empty: nothingCaptured(),
      row: (session) => ({
        title: sessionTitle(session),
        text: session.hit && highlighted(session.hit.passage, session.hit.terms),
        meta: [
          activeBadge(session),
          !page.project && session.project,
          agentName(session.source),
          authorOf(session),
          session.branch && h("code", session.branch),
          count(session.observationCount, "step"),
        ],
        aside: ago(session.startedAt),
      }),
      detail: sessionDetail,
    });
  },
});

const activeBadge = (session) => session.status === "active" && badge("active", "ok");

async function listSessions({ q, ...query }) {
  const path = q?.trim() ? "/sessions/search" : "/sessions";
  const { sessions, total, truncated } = await api.get(path, { ...query, query: q });
  return {
    items: sessions,
    total,
    note: truncated && "Weaker matches are left out. Add words or a filter.",
  };
}

async function loadSession(sessionId) {
  return (await api.get("/replay/load", { sessionId, limit: 1 })).session;
}

function sessionDetail(pane, id) {
  const [tabs, body] = [h("nav.tabs", { "aria-label": "Session" }), h(".tab-body")];
  let open = null;
  function showTab() {
    const name = Object.hasOwn(TABS, pane.params.tab) ? pane.params.tab : "summary";
    const tab = ([each, [label]]) =>
      h(
        "a",
        { href: pane.link(id, { tab: each, from: null }), "aria-current": each === name && "page" },
        label,
      );
    redraw(tabs, Object.entries(TABS).map(tab));
    if (open?.name === name) return;
    open?.part.close();
    open = { name, part: pane.part() };
    fill(body, TABS[name][1](open.part, id));
  }
  pane.onRoute(showTab);
  showTab();
  const top = live(pane, {
    watch: ["session", "summary", "observation"],
    load: () => loadSession(id),
    render: (session) => sessionHeading(pane, session),
  });
  return [top, tabs, body];
}

function sessionHeading(page, session) {
  const { id, startedAt, endedAt, updatedAt } = session;
  const length = duration(Date.parse(updatedAt ?? endedAt ?? startedAt) - Date.parse(startedAt));
  return heading(
    sessionTitle(session),
    [
      activeBadge(session),
      session.project,
      agentName(session.source),
      authorOf(session),
      session.branch && h("code", session.branch),
      dateTime(startedAt),
      length,
    ],
    [
      h("a.button", { href: link("timeline", id) }, "Timeline"),
      h("a.button", { href: link("replay", id) }, "Replay"),
      forgetButton(page, { sessionId: id }, { what: "this session", name: sessionTitle(session) }),
    ],
  );
}

function summaryTab(page, sessionId) {
  async function load() {
    const { summary } = await loadSession(sessionId);
    return summary?.id ? (await api.get("/record", { id: summary.id })).record : null;
  }
  const summarise = () => api.post("/summarize", { sessionId });
  const none = {
    title: "No summary yet",
    hint: "One is written when the session ends or goes quiet.",
  };
  return live(page, {
    load,
    watch: ["summary"],
    every: SUMMARY_POLL_MS,
    render: (summary) =>
      summary
        ? summaryText(summary)
        : emptyState({ ...none, action: writeButton("Summarise now", summarise) }),
  });
}

function summaryText({ handover: note, written, narrative, keyDecisions, filesModified }) {
  const listed = (texts) => bullets(texts.map(withCode));
  const rest = filesModified.slice(FILES_IN_VIEW);
  const files = section(
    "Files changed",
    chips(filesModified.slice(0, FILES_IN_VIEW)),
    rest.length > 0 && disclosure(`${rest.length} more`, chips(rest)),
  );
  const decided = section("Decided", listed(keyDecisions));
  if (!note) return [section("What happened", prose(narrative)), decided, files];
  return [
    section("In its own words", prose(written)),
    section("Asked", listed(note.asked)),
    section("How it ended", prose(withCode(note.outcome)), prose(withCode(note.lastReply))),
    section("Last check", prose(withCode(note.lastCheck))),
    section("Still open", listed(note.todos)),
    section(
      note.evidence?.uncommitted === "git" ? "Left uncommitted" : "Edited after the last commit",
      chips(note.uncommitted),
    ),
    decided,
    section("Noted", listed(note.notes)),
    section("What failed", note.problems.map(problemLine)),
    section(note.pushed ? "Commits, the last one pushed" : "Commits", bullets(note.commits)),
    files,
  ];
}

function problemLine({ observationId, action, error, attempts, fixed }) {
  return h(
    ".problem",
    h(
      ".row-top",
      badge(fixed ? "passed later" : "open", fixed ? "ok" : "bad"),
      recordLink(observationId, action),
      attempts > 1 && h("span.row-aside", count(attempts, "time")),
    ),
    error && h("p", h("code", error)),
  );
}

function observationsTab(page, sessionId) {
  return pagedList(page, {
    watch: ["observation"],
    offsetParam: "from",
    async load({ limit, offset }) {
      const fields = { sessionId, limit, offset, format: "compact", includeArchived: true };
      const { observations, total } = await api.get("/observations", fields);
      return { items: observations, total };
    },
    draw: (step) => stepRow(page, step),
    empty: { title: "This session has no steps" },
  });
}

function toldTab(page, sessionId) {
  return pagedList(page, {
    watch: ["injection", "observation"],
    offsetParam: "from",
    async load({ limit, offset }) {
      const { injections, total } = await api.get("/injections", { sessionId, limit, offset });
      return { items: injections, total };
    },
    draw: (note) =>
      section(
        MOMENTS[note.moment],
        metaLine([...toldFacts(note), note.reason, ago(note.createdAt)]),
        toldText(note),
      ),
    empty: {
      title: "It was told nothing",
      hint: "What the hook tells an agent is kept here for 30 days.",
    },
  });
}
