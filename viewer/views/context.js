import { api, oneProject } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { momentBox, numberBox } from "../lib/filters.js";
import { number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, codeBlock, copyButton, heading, meter, recordLink, section } from "../lib/parts.js";
import { registerView } from "../lib/router.js";
import { emptyState, NOTHING_CAPTURED } from "../lib/states.js";

// What the hook may print at the start of a session, whatever the budget.
const HOOK_OUTPUT_LIMIT = 9900;
const REASONS = { budget: "no room", repeat: "repeat" };

registerView({
  name: "context",
  title: "Context",
  about: "Exactly what the next session will be told.",
  group: "Inspect",
  order: 10,
  render(page) {
    async function load() {
      const { budget, asOf } = page.params;
      const project = await oneProject(page);
      const fields = { project, budget, asOf, maxChars: HOOK_OUTPUT_LIMIT };
      return { project, ...(await api.post("/context", fields)) };
    }
    // A running session rewrites this text with every step.
    const waits = ({ context }) =>
      context && (preview.matches(":hover") || preview.closest("main").scrollTop > 0);
    const preview = live(page, { load, render: contextPreview, watch: "*", waits });
    page.onRoute(() => preview.reload());
    const limits = { min: 1, max: 1_000_000, placeholder: "default" };
    return [
      toolbar([numberBox(page, "budget", "Token budget", limits), momentBox(page)]),
      h(".sheet", preview),
    ];
  },
});

function contextPreview({ project, context, tokens, budget, included, omitted, notLoaded }) {
  if (!included.length && !omitted.length) {
    return emptyState({ ...NOTHING_CAPTURED, title: "The next session will be told nothing" });
  }
  const sections = [...new Set(included.map((item) => item.section))];
  const older = Object.entries(notLoaded).map(([name, amount]) =>
    h("p.muted", `${name}: ${number(amount)} more, too far down to be considered.`),
  );
  return h(
    ".context",
    h(
      "div",
      h(
        ".context-top",
        heading(project ?? "Every project", [
          meter(tokens / budget),
          `${number(tokens)} of ${number(budget)} tokens`,
        ]),
        copyButton(context),
      ),
      codeBlock(context) || emptyState({ title: "Nothing fits this budget" }),
    ),
    h(
      "aside.account",
      sections.map((name) =>
        section(name, included.filter((item) => item.section === name).map(accountLine)),
      ),
      section(
        "Left out",
        omitted.map(accountLine),
        older,
        !omitted.length && !older.length && h("p.muted", "Nothing."),
      ),
    ),
  );
}

function accountLine({ id, title, tokens, cut, reason }) {
  return h(
    ".row-top",
    h("span.row-title", { title }, recordLink(id, title.replace(/^- /, ""))),
    cut && badge("shortened"),
    reason && badge(REASONS[reason] ?? reason, "warn"),
    tokens > 0 && h("span.row-aside", { title: "tokens" }, number(tokens)),
  );
}
