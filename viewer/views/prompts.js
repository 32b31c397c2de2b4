import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { numberBox } from "../lib/filters.js";
import { ago, count, duration, number, words } from "../lib/format.js";
import { live } from "../lib/live.js";
import { authorOf } from "../lib/names.js";
import {
  badge,
  bullets,
  chips,
  heading,
  notice,
  properties,
  prose,
  section,
  table,
} from "../lib/parts.js";
import { placeOf } from "../lib/projects.js";
import { forgetButton } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { formButton } from "../lib/writes.js";
import { editPrompt, recordRound, registerPrompt } from "./prompt-forms.js";

const KINDS = ["prompt", "prompt_round"];
const METRICS = { accuracy: "Accuracy", toolUses: "Tool uses", durationMs: "Duration, ms" };

registerView({
  name: "prompts",
  title: "Prompts",
  about: "Rounds of tuning a prompt or skill, and whether they have converged.",
  group: "underway",
  order: 50,
  icon: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  kinds: KINDS,
  render: (page) =>
    browse(page, {
      watch: KINDS,
      filters: [numberBox(page, "window", "Rounds to judge", { min: 2, max: 100, placeholder: 2 })],
      buttons: [formButton("Register a prompt", () => registerPrompt(page), { tone: "primary" })],
      async load(fields) {
        const { prompts, total } = await api.get("/prompts", fields);
        return { items: prompts, total };
      },
      empty: {
        title: "No prompts yet",
        hint: "Register a prompt or skill, then record each round of testing it.",
      },
      row: (prompt) => ({
        title: prompt.name,
        text: prompt.description,
        meta: [verdictBadge(prompt.verdict), count(prompt.rounds, "round"), prompt.project],
        aside: ago(prompt.updatedAt),
      }),
      detail(pane, id) {
        const shown = live(pane, {
          watch: KINDS,
          load: () => loadPrompt(id, page.params.window),
          render: (found) => promptDetail(page, found),
        });
        pane.onRoute(shown.reload);
        return shown;
      },
    }),
});

/** `id` is a prompt's, or that of one of its rounds. */
async function loadPrompt(id, window) {
  const { record } = await api.get("/record", { id });
  return api.get("/prompts/get", { promptId: record.promptId ?? id, window });
}

const verdictBadge = ({ converged, reason }) => badge(words(reason), converged ? "ok" : "warn");

function promptDetail(page, { prompt, rounds, verdict }) {
  const spreads = Object.entries(verdict.metrics).map(([name, { values, range, limit, unit }]) => {
    const amount = (value) => (unit === "points" ? count(value, "point") : `${value}%`);
    const width = badge(amount(Number(range.toFixed(2))), range > limit ? "bad" : "ok");
    return [METRICS[name], values.map(number).join(" → "), width, amount(limit)];
  });
  return [
    heading(
      prompt.name,
      [verdictBadge(verdict), placeOf(prompt), authorOf(prompt)],
      [
        formButton("Record a round…", () => recordRound(prompt, rounds.at(-1))),
        formButton("Edit", () => editPrompt(prompt)),
        forgetButton(page, { ids: [prompt.id] }, { what: "this prompt", name: prompt.name }),
      ],
    ),
    prose(prompt.description),
    section(
      "Verdict",
      verdict.converged
        ? notice("ok", verdict.message)
        : bullets(verdict.shortfalls.map(({ message }) => message)),
      spreads.length > 0 && table(["Metric", "Last rounds", "Range", "Limit"], spreads),
    ),
    rounds.map((round) => roundSection(page, round)).reverse(),
    section(
      "Details",
      properties({ File: prompt.path, Owner: prompt.owner, Tags: chips(prompt.tags) }),
    ),
  ];
}

function roundSection(page, { id, iteration, createdAt, changes, results }) {
  const rows = results.map((result) => [
    result.scenario,
    result.success ? badge("passed", "ok") : badge("failed", "bad"),
    String(result.accuracy ?? ""),
    String(result.toolUses ?? ""),
    result.durationMs == null ? "" : duration(result.durationMs),
  ]);
  const remarks = results.flatMap(({ scenario, unclearPoints, discretion }) => [
    ...unclearPoints.map((point) => [badge("unclear", "warn"), ` ${scenario}: ${point}`]),
    ...discretion.map((point) => [badge("chose"), ` ${scenario}: ${point}`]),
  ]);
  return section(
    `Round ${iteration}`,
    h("p.muted", ago(createdAt), changes && `: ${changes}`),
    table(["Scenario", "Result", "Accuracy", "Tool uses", "Duration"], rows),
    bullets(remarks),
    h(
      ".buttons.after",
      forgetButton(
        page,
        { ids: [id] },
        { label: "Delete", what: `round ${iteration}`, closes: false },
      ),
    ),
  );
}
