// Where a link to any record leads: on to the view for its kind, or a plain table of its fields.

import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { kindName } from "../lib/names.js";
import { codeBlock, heading, properties, prose } from "../lib/parts.js";
import { forgetButton, recordDetail, versionHistory } from "../lib/records.js";
import { go, link, registerView, views } from "../lib/router.js";
import { emptyState } from "../lib/states.js";

registerView({
  name: "record",
  title: "Record",
  render(page) {
    if (!page.id) return emptyState({ title: "No record is open" });
    return h(
      ".sheet",
      recordDetail(page, page.id, (...found) => show(page, ...found)),
    );
  },
});

function show(page, record, versions, kind) {
  const home = [...views.values()].find((view) => view.kinds.includes(kind));
  if (home) {
    // In another project's list the record would seem to be missing.
    const project = page.project && (record.project ?? page.project);
    const [id, params] = home.locate?.(record) ?? [record.id];
    go(link(home.name, id, { project, ...params }), { replace: true });
    return null;
  }
  const asJson = (value) => JSON.stringify(value, null, 2);
  const fields = Object.entries(record).map(([name, value]) => [
    capitalized(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)),
    typeof value === "object" ? codeBlock(asJson(value)) : prose(String(value)),
  ]);
  const forget = forgetButton(page, { ids: [record.id] }, { what: `this ${kindName(kind)}` });
  return [
    heading(capitalized(kindName(kind)), [], [forget]),
    properties(Object.fromEntries(fields)),
    versionHistory(record, versions, asJson),
  ];
}
