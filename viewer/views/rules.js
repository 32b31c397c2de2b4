import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { createDialog } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { markBadge, metaLine, notice, toast, withCode } from "../lib/parts.js";
import { placeOf } from "../lib/projects.js";
import { registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { recordLink } from "../lib/titles.js";
import { formButton, writeButton } from "../lib/writes.js";

const EXAMPLE = "Never run npm install; use pnpm.";

registerView({
  name: "rules",
  title: "Rules",
  about: "What you said never to do. An agent that tries is stopped once, and shown your words.",
  under: "playbook",
  order: 20,
  render(page) {
    const load = () => api.get("/rules", { project: page.project });
    const watch = ["memory", "lesson", "slot", "rule_strike"];
    return [
      toolbar([], [formButton("New rule", () => addRule(page), { tone: "primary" })]),
      h(".sheet.narrow", live(page, { load, render: ruleList, watch })),
    ];
  },
});

function ruleList({ rules, struck, enforced }) {
  const all = [...rules, ...struck.map((rule) => ({ ...rule, state: "struck" }))];
  if (!all.length) {
    return emptyState({
      title: "No rules yet",
      hint: `A memory, lesson or slot becomes one when it forbids a command or a path: “${EXAMPLE}”`,
    });
  }
  // In a fixed order, so that a strike moves nothing.
  all.sort((a, b) => b.savedAt.localeCompare(a.savedAt) || a.id.localeCompare(b.id));
  return [
    !enforced && notice("warn", "AGENTMEMORY_ENFORCE_RULES is off, so no call is stopped."),
    h(".card.flush", all.map(ruleLine)),
  ];
}

function ruleLine(rule) {
  const { id, project, state, recordId, pinned } = rule;
  const strike = () => api.post("/rules/mark", { id, project, struck: !state });
  const pin = () =>
    api.post("/memories/update", { id: recordId, tier: pinned ? "recall" : "core" });
  return h(
    ".advice",
    { class: state },
    h(
      "div",
      h("p", withCode(rule.sentence)),
      metaLine([
        markBadge(state ?? (pinned && "pinned")),
        h("span", "Stops ", withCode(rule.stops)),
        placeOf(rule),
        ago(rule.savedAt),
        recordLink(recordId, "Open to edit"),
      ]),
    ),
    h(
      ".buttons",
      !state &&
        pinned != null &&
        writeButton(pinned ? "Unpin" : "Pin", pin, { title: "A pinned rule opens every session." }),
      writeButton(state ? "Restore" : "Strike", strike),
    ),
  );
}

function addRule(page) {
  createDialog(page, {
    title: "New rule",
    fields: { content: { label: "Rule", rows: 3, required: true, placeholder: EXAMPLE } },
    async save(values) {
      const { rule, memory } = await api.post("/remember", { ...values, type: "preference" });
      const noRule =
        "Saved as a memory. It names no command or path to forbid, so it stops nothing.";
      toast(rule ?? noRule, { action: !rule && recordLink(memory.id, "Open") });
    },
  });
}
