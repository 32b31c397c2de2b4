import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import {
  badge,
  codeBlock,
  heading,
  properties,
  prose,
  recordLink,
  section,
  share,
  withCode,
} from "../lib/parts.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { registerView } from "../lib/router.js";

registerView({
  name: "fixes",
  title: "Known fixes",
  about:
    "The command, or the way to run one, that cured a failure. An agent is told when it fails the same way.",
  under: "lessons",
  kinds: ["fix"],
  render: (page) =>
    browse(page, {
      watch: ["fix"],
      async load(query) {
        const { fixes, total } = await api.get("/fixes", query);
        return { items: fixes, total };
      },
      empty: {
        title: "No known fixes yet",
        hint: "One is learned when a command fails, and passes after another command or when run another way.",
      },
      row: (fix) => ({
        title: fix.action,
        text: fix.error,
        meta: [
          share(fix.confidence),
          !fix.offered && badge("not offered", "warn"),
          !page.project && fix.project,
        ],
        aside: ago(fix.lastWorkedAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (fix) => fixDetail(page, fix)),
    }),
});

function fixDetail(page, fix) {
  const remove = forgetButton(page, { ids: [fix.id] }, { label: "Delete", what: "this fix" });
  const step = ({ observationId, command, file, added }) =>
    h(
      "li",
      recordLink(observationId, file ? "Edit" : "Run"),
      " ",
      h("code", file ?? command),
      added && [", adding ", h("code", added)],
    );
  return [
    heading(fix.action, [fix.project], [remove]),
    section("When it fails with", codeBlock(fix.error)),
    section("The agent is told to", prose(withCode(fix.rule))),
    section("As it was first run", h("ol.bullets", fix.steps.map(step))),
    section(
      "Record",
      properties({
        Worked: count(fix.workedIn.length, "time"),
        "Did not work": fix.failedIn.length > 0 && count(fix.failedIn.length, "time"),
        "Last worked": ago(fix.lastWorkedAt),
        "Learned in": recordLink(fix.sessionId, "This session"),
      }),
    ),
  ];
}
