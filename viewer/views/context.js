import { about } from "../lib/about.js";
import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { momentBox, numberBox } from "../lib/filters.js";
import { count, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { citedLink, noteText, withoutIds } from "../lib/note.js";
import { badge, copyButton, heading, meter, notice, section } from "../lib/parts.js";
import { oneProject } from "../lib/projects.js";
import { link, registerView } from "../lib/router.js";
import { emptyState, nothingCaptured } from "../lib/states.js";

const NOT_GIVEN =
  "No session is given this, since AGENTMEMORY_INJECT_CONTEXT is off. An agent can still ask for it.";
const REASONS = { budget: "no room", repeat: "repeat" };

registerView({
  name: "context",
  title: "Next briefing",
  about: "The note that a session starting now would open with, and what did not fit.",
  group: "helping",
  order: 30,
  icon: "M4 2h5.5L12 4.5V14H4zM6.5 8h3M6.5 10.5h3",
  render(page) {
    async function load() {
      const { budget, asOf } = page.params;
      const project = await oneProject(page);
      const fields = { project, budget, asOf, maxChars: about.contextLimit };
      const [note, handoffs] = await Promise.all([
        api.post("/context", fields),
        api.get("/working-memory", { project, waiting: true, limit: 0 }),
      ]);
      return { project, ...note, waiting: asOf ? 0 : handoffs.total, isTrial: Boolean(budget) };
    }
    // A running session rewrites this text with every step.
    const waits = ({ context }) =>
      context && (preview.matches(":hover") || preview.closest("main").scrollTop > 0);
    const preview = live(page, { load, render: contextPreview, watch: "*", waits });
    page.onRoute(() => preview.reload());
    const limits = { min: 1, max: 1_000_000, placeholder: "default" };
    return [
      toolbar([numberBox(page, "budget", "Token budget", limits), momentBox(page)]),
      h(".sheet", !about.injectsContext && notice("warn", NOT_GIVEN), preview),
    ];
  },
});

function contextPreview(note) {
  const { project, context, tokens, budget, included, omitted, notLoaded, waiting } = note;
  const handoffs =
    waiting > 0 &&
    notice(
      "accent",
      h(
        "a",
        { href: link("handoffs", null, { waiting: true }) },
        count(waiting, "waiting handoff"),
      ),
      " will be added for the agent named.",
    );
  if (!included.length && !omitted.length) {
    return [handoffs, emptyState(nothingCaptured("There is nothing to tell yet"))];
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
          `${number(context.length)} of the ${number(about.contextLimit)} characters that a hook can pass on`,
        ]),
        copyButton(context),
      ),
      note.isTrial && notice(null, "This budget is only a trial. TOKEN_BUDGET sets the real one."),
      handoffs,
      context ? noteText(context) : emptyState({ title: "Nothing fits this budget" }),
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
  const text = withoutIds(title).replace(/^- |`/g, "");
  return h(
    ".row-top",
    h("span.row-title", { title }, h("a", { href: citedLink(id) }, text)),
    cut && badge("shortened"),
    reason && badge(REASONS[reason] ?? reason, "warn"),
    tokens > 0 && h("span.row-aside", { title: "tokens" }, number(tokens)),
  );
}
