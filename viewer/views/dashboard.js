import { activityChart } from "../lib/activity-chart.js";
import { api, unlessGone } from "../lib/api.js";
import { listRow } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { ago, bytes, count, number } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { live } from "../lib/live.js";
import { agentName } from "../lib/names.js";
import { notice, withCode } from "../lib/parts.js";
import { loadRecord } from "../lib/records.js";
import { link, registerView } from "../lib/router.js";
import { emptyState, nothingCaptured } from "../lib/states.js";
import { stepBadge } from "../lib/steps.js";
import { followedBadge } from "./told.js";
import { worthCard } from "./worth.js";

const HEALTH_POLL_MS = 10_000;
const RECENT_MS = 24 * 3600 * 1000;
const FEED_ROWS = 12;
const FIX_ROWS = 5;
const COUNTED = [
  ["session", "Sessions", "sessions"],
  ["observation", "Steps", "timeline"],
  ["memory", "Memories", "memories"],
  ["lesson", "Lessons", "lessons"],
  ["fix", "Cures", "fixes"],
  ["action", "Actions", "actions"],
];

registerView({
  name: "dashboard",
  title: "Overview",
  about: "Whether memory is working, and what came of it.",
  group: "helping",
  order: 10,
  icon: "M2.5 2.5h4.5v6H2.5zM9 2.5h4.5v3.5H9zM9 8h4.5v5.5H9zM2.5 10.5h4.5v3H2.5z",
  render(page) {
    async function load() {
      const fields = { project: page.project, utcOffset: -new Date().getTimezoneOffset() };
      const [health, overview] = await Promise.all([loadHealth(), api.get("/overview", fields)]);
      return { health, ...overview };
    }
    return h(
      ".sheet.dashboard",
      live(page, { load, render: summary, watch: "*", every: HEALTH_POLL_MS }),
      worthCard(page),
      h(
        ".feeds",
        h("section.card", h("h2", "Live feed"), feed(page)),
        h("section.card", h("h2", "Cures offered"), offeredFixes(page)),
      ),
    );
  },
});

async function loadHealth() {
  // Failing storage is a 503 whose body still says what is wrong.
  const reply = await api
    .get("/health")
    .catch((error) => (error.body.problems ? error.body : Promise.reject(error)));
  const { problems, jobs, search, backup, storage, outbound } = reply;
  return { problems, jobs, search, backup, storage, outbound };
}

function summary({ health, counts, agents, activity }) {
  const problem = ({ severity, message, remedy }) =>
    notice(
      { critical: "bad", degraded: "warn" }[severity],
      h("strong", message),
      " ",
      withCode(remedy),
    );
  const figure = ([kind, label, view]) =>
    h("a", { href: link(view) }, h("strong", number(counts[kind])), label);
  return [
    health.problems.map(problem),
    h(
      ".statuses",
      capture(agents),
      jobs(health.jobs),
      search(health.search),
      backup(health.backup, health.storage),
    ),
    sentAway(health.outbound),
    h(
      "section.card.activity",
      COUNTED.some(([kind]) => counts[kind]) && h(".figures", COUNTED.map(figure)),
      counts.observation ? activityChart(activity) : h(".first-run", emptyState(nothingCaptured())),
    ),
  ];
}

function status(name, tone, verdict, ...details) {
  return h(
    "section.card.status",
    h("h2", name),
    h("p.verdict", h("span.dot", { class: tone }), h("span", verdict)),
    h(".status-details", details),
  );
}

function capture(agents) {
  if (!agents.length)
    return status("Capture", "warn", "Not connected", "No agent has sent anything.");
  const isRecent = Date.now() - Date.parse(agents[0].lastCaptureAt) < RECENT_MS;
  const line = ({ source, lastCaptureAt }) =>
    h(".agent", h("span", agentName(source) || "Other clients"), ago(lastCaptureAt));
  return status("Capture", isRecent && "ok", isRecent ? "Working" : "Quiet", agents.map(line));
}

function jobs({ pending, retrying, failed }) {
  const figures = `${number(pending)} waiting, ${number(retrying)} to retry, ${number(failed)} failed`;
  if (failed) return status("Jobs", "bad", `${number(failed)} failed`, figures);
  if (retrying) return status("Jobs", "warn", "Retrying", figures);
  return status(
    "Jobs",
    "ok",
    pending ? "Running" : "Up to date",
    pending ? figures : "None waiting, none failed.",
  );
}

function search({ mode, embeddings, records, embedded, lastError }) {
  if (mode === "hybrid") {
    return status(
      "Search",
      "ok",
      "Hybrid",
      `Keywords and meaning; ${number(embedded)} of ${count(records, "record")} embedded.`,
    );
  }
  const reason =
    embeddings === "off"
      ? "Embeddings are switched off."
      : lastError
        ? "The embedding model is unavailable."
        : "The embedding model is loading.";
  return status("Search", lastError ? "warn" : "ok", "Keyword", reason);
}

function backup({ configured, target, lastBackupAt, pendingWrites, lastError }, storage) {
  const size = `The database is ${bytes(storage.bytes)}.`;
  if (lastError)
    return status(
      "Backup",
      "bad",
      "Failing",
      lastBackupAt ? ["Last verified ", ago(lastBackupAt), "."] : "None has succeeded.",
    );
  if (!lastBackupAt) {
    return configured
      ? status("Backup", "warn", "None yet", size)
      : status("Backup", null, "Not set up", size, " See ", h("code", "agentmemory backup"), ".");
  }
  return status(
    "Backup",
    "ok",
    ["Verified ", ago(lastBackupAt)],
    h(".agent", h("span", { title: target }, target)),
    `${count(pendingWrites, "write")} since.`,
  );
}

function sentAway({ destinations, note }) {
  const line = ({ host, purpose, what }) =>
    h("p", "Sent to ", h("strong", host), ` for ${purpose}: ${what}.`);
  return (
    destinations &&
    h(
      ".outbound",
      destinations.length
        ? destinations.map(line)
        : h("p", "Nothing you store leaves the server's machine."),
      note && h("p", note),
    )
  );
}

function feed(page) {
  const list = pagedList(page, {
    size: FEED_ROWS,
    watch: ["observation"],
    async load(query) {
      const { observations } = await api.get("/observations", { ...query, format: "compact" });
      return { items: observations, hasMore: false };
    },
    flows: () => !list.matches(":hover, :focus-within"),
    draw: (step) =>
      h(
        "a.row.feed-row",
        { href: link("timeline", step.sessionId, { at: step.id }) },
        h("span.step-type", stepBadge(step)),
        h("span.step-title", step.title),
        h("span.row-aside", ago(step.timestamp)),
      ),
    empty: { title: "Waiting for an agent" },
  });
  return list;
}

function offeredFixes(page) {
  const list = pagedList(page, {
    size: FIX_ROWS,
    watch: ["injection", "observation", "fix"],
    async load(query) {
      const { injections } = await api.get("/injections", { ...query, moment: "failure" });
      return { items: await Promise.all(injections.map(withFix)), hasMore: false };
    },
    flows: () => !list.matches(":hover, :focus-within"),
    draw: ({ fix, ...note }) =>
      listRow(
        {
          title: fix?.action ?? "A cure that was deleted since",
          text: fix?.error,
          meta: [followedBadge(note)],
          aside: ago(note.createdAt),
        },
        { href: link("told", note.id, { moment: "failure" }) },
      ),
    empty: {
      title: "None lately",
      hint: "When a command fails in a way that was fixed before, the agent is told how.",
    },
  });
  return list;
}

async function withFix(injection) {
  const [id] = injection.recordIds;
  return { ...injection, fix: id && (await unlessGone(loadRecord(id))) };
}
