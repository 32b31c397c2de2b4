// The forms that make and change records. `fields` is { name: { label, ...field's options } }.

import { unlessGone } from "./api.js";
import { openDialog } from "./dialogs.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { optionElements } from "./filters.js";
import { placeOf, projectNames } from "./projects.js";

/** A form field: a select with `options`, a textarea with `rows`, else an input. */
export function field(label, name, { options, suggestions, hint, half, ...attributes } = {}) {
  const tag = options ? "select" : attributes.rows ? "textarea" : "input";
  const list = suggestions && `${name}-suggestions`;
  const control = h(tag, { name, list, ...attributes }, options && optionElements(options));
  const suggestion = (value) => h("option", { value });
  return h(
    "label.field",
    { class: half && "half" },
    h("span", label, hint && h("small", hint)),
    control,
    list && h("datalist", { id: list }, suggestions.map(suggestion)),
  );
}

export function fieldsOf(fields, values = {}) {
  return Object.entries(fields).map(([name, { label, ...options }]) =>
    field(label, name, { ...options, value: values[name] ?? options.value }),
  );
}

export const linesOf = (text) => text.split(/\r?\n/).filter((line) => line.trim());

/** A form for a new record, which says where it goes. `save` returns the id to open, if any. */
export function createDialog(page, { title, fields, action, save }) {
  const project = field("Project", "project", {
    value: page.project,
    suggestions: projectNames(),
    placeholder: "Every project",
    autocomplete: "off",
  });
  openDialog({
    title,
    action,
    content: [project, fieldsOf(fields)],
    async submit(values, form) {
      const project = values.project.trim() || undefined;
      page.open(await save({ ...values, project }, form), project);
    },
  });
}

/**
 * A form that changes a record while others may too. Only altered fields are saved, and where
 * someone else altered the same one, their change is shown first.
 *
 *   valuesOf    record => { name: text }
 *   load        () => the record as it is now
 *   save        (changed, current, form) => anything
 *   saveAsNew   values => anything, for when the record was deleted meanwhile
 */
export function editDialog({ title, record, fields, load, save, saveAsNew, ...options }) {
  const { valuesOf = (each) => each } = options;
  const text = (each, name) => String(valuesOf(each)[name] ?? "");

  async function submit(values, form) {
    const current = await unlessGone(load());
    if (!current) {
      const gone = "This was deleted while you were editing.";
      if (!saveAsNew) throw new Error(`${gone} Copy what you want to keep.`);
      form.askFirst("gone", "Save as new", gone);
      return saveAsNew({ ...values, project: record.project });
    }
    const clashes = Object.keys(form.changed).filter(
      (name) => ![text(record, name), values[name]].includes(text(current, name)),
    );
    if (clashes.length) {
      form.askFirst(
        JSON.stringify(clashes.map((name) => text(current, name))),
        "Save over their change",
        "Someone changed this while you were editing, so yours is not saved yet.",
        clashes.map((name) => [
          h("p", `Their change to “${fields[name].label}”:`),
          diff(text(record, name), text(current, name)),
        ]),
      );
    }
    if (Object.keys(form.changed).length) await save(form.changed, current, form);
  }
  const content = fieldsOf(fields, valuesOf(record));
  openDialog({ title, place: placeOf(record), content, submit });
}
