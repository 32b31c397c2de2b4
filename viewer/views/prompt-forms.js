// Registering a prompt, and recording a round of its evaluation.

import { api } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { createDialog, editDialog, field, fieldsOf, linesOf } from "../lib/forms.js";
import { button } from "../lib/parts.js";
import { loadRecord } from "../lib/records.js";

const DETAILS = {
  description: { label: "What it is for", rows: 2, hint: "optional" },
  path: { label: "File", hint: "optional", half: true },
  owner: { label: "Owner", hint: "optional", half: true },
};
const FIGURE = { type: "number", min: 0, step: "any", half: true };
const RESULT = {
  scenario: { label: "Scenario", hint: "leave empty to skip" },
  success: { label: "It", options: { true: "Passed", false: "Failed" }, half: true },
  accuracy: { label: "Accuracy", hint: "0 to 100", ...FIGURE, max: 100 },
  toolUses: { label: "Tool uses", ...FIGURE },
  seconds: { label: "Seconds", ...FIGURE },
  unclear: { label: "What was unclear", rows: 2, hint: "one a line" },
};

export function registerPrompt(page) {
  createDialog(page, {
    title: "Register a prompt",
    fields: { name: { label: "Name", required: true }, ...DETAILS },
    async save(values) {
      // No prompt was last changed then, so one of that name is refused instead of overwritten.
      const fields = { ...values, expectedUpdatedAt: new Date(0).toISOString() };
      const reply = await api.post("/prompts", fields).catch((error) => {
        throw error.status === 409 ? new Error("A prompt has that name there already.") : error;
      });
      return reply.prompt.id;
    },
  });
}

export function editPrompt(prompt) {
  editDialog({
    title: `Edit ${prompt.name}`,
    record: prompt,
    fields: DETAILS,
    load: () => loadRecord(prompt.id),
    save(changed, { name, project, updatedAt }) {
      const clear = Object.keys(changed).filter((each) => !changed[each].trim());
      return api.post("/prompts", {
        name,
        project,
        ...changed,
        clear,
        expectedUpdatedAt: updatedAt,
      });
    },
  });
}

/** It starts with the last round's scenarios. */
export function recordRound(prompt, last) {
  const groups = h(".results");
  function addGroup(scenario) {
    const at = groups.children.length;
    const numbered = Object.entries(RESULT).map(([name, spec]) => [`${name}${at}`, spec]);
    groups.append(
      h("fieldset.card", fieldsOf(Object.fromEntries(numbered), { [`scenario${at}`]: scenario })),
    );
  }
  (last?.results ?? [{}]).forEach(({ scenario }) => addGroup(scenario));

  function result(values, at) {
    const figure = (name, scale = 1) => (values[name + at] ? values[name + at] * scale : null);
    return {
      scenario: values[`scenario${at}`].trim(),
      success: values[`success${at}`] === "true",
      accuracy: figure("accuracy"),
      toolUses: figure("toolUses"),
      durationMs: figure("seconds", 1000),
      unclearPoints: linesOf(values[`unclear${at}`]),
    };
  }
  openDialog({
    title: `Record a round of ${prompt.name}`,
    place: prompt.project ?? "Every project",
    content: [
      field("What changed in the prompt", "changes", { rows: 2, hint: "optional" }),
      groups,
      h(
        ".buttons.start",
        button("Add a scenario", () => addGroup()),
      ),
    ],
    submit(values) {
      const all = [...groups.children].map((_, at) => result(values, at));
      const results = all.filter(({ scenario }) => scenario);
      const hasFigures = (each) =>
        (each.accuracy ?? each.toolUses ?? each.durationMs ?? each.unclearPoints[0]) != null;
      if (!results.length || all.some((each) => !each.scenario && hasFigures(each)))
        throw new Error("Name each scenario that was run.");
      return api.post("/prompts/eval", { promptId: prompt.id, changes: values.changes, results });
    },
  });
}
