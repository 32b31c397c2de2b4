import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, button, metaLine, notice, prose, recordLink, section } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";

const RUNS_SHOWN = 5;

registerView({
  name: "review",
  title: "Review",
  about: "Conflicts and possibly stale memories. Nothing is retired until you say so.",
  group: "Knowledge",
  order: 70,
  render(page) {
    async function load() {
      const { project } = page;
      const [queue, { dreams }] = await Promise.all([
        api.get("/review", { project }),
        api.get("/dreams", { project, limit: RUNS_SHOWN }),
      ]);
      return { ...queue, dreams };
    }
    const render = (queue) => reviewQueue(page, queue);
    return h(".sheet.review", live(page, { load, render, watch: ["memory", "relation", "dream"] }));
  },
});

function reviewQueue(page, { conflicts, stale, tiers, totals, notReviewed, dreams }) {
  const act = (label, path, fields) =>
    button(label, async () => {
      await api.post(path, fields);
      page.refresh();
    });

  function conflict({ reason, memories }) {
    const ids = memories.map((memory) => memory.id);
    const resolve = (label, choice) => act(label, "/conflicts/resolve", { ids, ...choice });
    return h(
      ".card",
      h(".review-reason", h("span", reason), resolve("Keep both", { strategy: "keep-both" })),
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
        act("Still true", "/memories/update", { id: memory.id, confirm: true }),
        h("a.button", { href: link("record", memory.id) }, "Open to edit"),
        act("Archive", "/memories/update", { id: memory.id, tier: "archival" }),
      ]),
    );
  const move = ({ memory, tier, reason }) =>
    h(
      ".card",
      h("p.muted", reason),
      statement(
        memory,
        act(tier === "core" ? "Pin" : "Archive", "/memories/update", { id: memory.id, tier }),
      ),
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
      undoneAt ? badge("undone") : act("Undo", "/dream/undo", { id }),
    );

  return [
    notReviewed > 0 &&
      notice("warn", `${count(notReviewed, "older memory")} left to \`agentmemory dream\`.`),
    !Object.values(totals).some(Boolean) &&
      emptyState({ title: "Nothing to review", hint: "No conflicts, and nothing looks stale." }),
    section(`Likely conflicts (${totals.conflicts})`, conflicts.map(conflict)),
    section(`Possibly stale (${totals.stale})`, stale.map(possiblyStale)),
    section(`Recommended tiers (${totals.tiers})`, tiers.map(move)),
    section("Upkeep", dreams.map(run)),
  ];
}

function statement(memory, buttons) {
  return h(
    ".review-memory",
    prose(memory.content),
    metaLine([
      recordLink(memory.id, memory.type),
      typeof memory.confidence === "string" && badge(memory.confidence),
      memory.project,
      memory.source && `from ${memory.source}`,
      ago(memory.createdAt),
    ]),
    h(".buttons", buttons),
  );
}
