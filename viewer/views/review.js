import { cli } from "../lib/about.js";
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { authorOf } from "../lib/names.js";
import { badge, metaLine, notice, prose, section } from "../lib/parts.js";
import { placeOf } from "../lib/projects.js";
import { link, registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { recordLink } from "../lib/titles.js";
import { offerUndo, writeButton } from "../lib/writes.js";

const RUNS_SHOWN = 5;
const WATCHED = ["memory", "relation", "dream"];

registerView({
  name: "review",
  title: "Review",
  about: "Conflicts and possibly stale memories. Nothing is retired until you say so.",
  group: "attention",
  order: 10,
  icon: "M3.5 14V2.5h9l-2 3 2 3h-9",
  counter: {
    watch: WATCHED,
    async load(project) {
      const { totals } = await api.get("/review", { project, limit: 0 });
      return Object.values(totals).reduce((sum, amount) => sum + amount, 0);
    },
  },
  render(page) {
    async function load() {
      const { project } = page;
      const [queue, { dreams }] = await Promise.all([
        api.get("/review", { project }),
        api.get("/dreams", { project, limit: RUNS_SHOWN }),
      ]);
      return { ...queue, dreams };
    }
    return h(".sheet.narrow.review", live(page, { load, render: reviewQueue, watch: WATCHED }));
  },
});

function reviewQueue({ conflicts, stale, tiers, totals, notReviewed, dreams }) {
  const change = (label, { id, updatedAt }, fields) =>
    writeButton(label, async () => {
      await api.post("/memories/update", { id, expectedUpdatedAt: updatedAt, ...fields });
      offerUndo("Done.", () => api.post("/versions/restore", { id }));
    });

  function conflict({ reason, memories }) {
    const ids = memories.map((memory) => memory.id);
    const resolve = (label, choice) =>
      writeButton(label, async () => {
        await api.post("/conflicts/resolve", { ids, ...choice });
        const message = choice.keep
          ? "The other is now under Memories, Replaced."
          : "Both are kept.";
        offerUndo(message, () => api.post("/conflicts/reopen", { ids }));
      });
    return h(
      ".card",
      h(".review-reason", h("span", reason), resolve("Keep both", { strategy: "keep-both" })),
      memories[0].project !== memories[1].project &&
        notice(null, "One is for every project. Keeping the other retires it in all of them."),
      h(
        ".review-pair",
        memories.map((memory) => statement(memory, resolve("Keep this", { keep: memory.id }))),
      ),
    );
  }
  const possiblyStale = (memory) =>
    h(
      ".card",
      h("p.muted", `${memory.stale.files.join(", ")} changed `, ago(memory.stale.since), "."),
      statement(memory, [
        change("Still true", memory, { confirm: true }),
        h("a.button", { href: link("record", memory.id) }, "Open to edit"),
        change("Archive", memory, { tier: "archival" }),
      ]),
    );
  const move = ({ memory, tier, reason }) =>
    h(
      ".card",
      h("p.muted", reason),
      statement(memory, change(tier === "core" ? "Pin" : "Archive", memory, { tier })),
    );
  const run = ({ id, createdAt, project, changes, undoneAt }) =>
    h(
      ".review-reason",
      h(
        "span",
        ago(createdAt),
        `: merged or archived ${count(changes.length, "memory")}`,
        project && ` in ${project}`,
        ".",
      ),
      undoneAt ? badge("undone") : writeButton("Undo", () => api.post("/dream/undo", { id })),
    );

  return [
    notReviewed > 0 &&
      notice(
        "warn",
        `This leaves out ${count(notReviewed, "older memory")}. To check them, run `,
        h("code", cli("dream")),
      ),
    !Object.values(totals).some(Boolean) &&
      emptyState({ title: "Nothing to review", hint: "No conflicts, and nothing looks stale." }),
    queue("Likely conflicts", totals.conflicts, conflicts.map(conflict)),
    queue("Possibly stale", totals.stale, stale.map(possiblyStale)),
    queue("To pin or archive", totals.tiers, tiers.map(move)),
    section("Upkeep", dreams.map(run)),
  ];
}

function queue(title, total, cards) {
  return section(`${title} (${cards.length < total ? `${cards.length} of ` : ""}${total})`, cards);
}

function statement(memory, buttons) {
  return h(
    ".review-memory",
    prose(memory.content),
    metaLine([
      recordLink(memory.id, memory.type),
      typeof memory.confidence === "string" && badge(memory.confidence),
      placeOf(memory),
      authorOf(memory),
      memory.source && `from ${memory.source}`,
      ago(memory.createdAt),
    ]),
    h(".buttons", buttons),
  );
}
