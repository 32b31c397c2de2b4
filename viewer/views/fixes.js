import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import {
  badge,
  codeBlock,
  heading,
  markBadge,
  properties,
  prose,
  section,
  withCode,
} from "../lib/parts.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";
import { markButtons } from "../lib/writes.js";

registerView({
  name: "fixes",
  title: "Cures",
  about:
    "The command, or the way to run one, that cured a failure. An agent is told when it fails the same way.",
  under: "playbook",
  order: 10,
  kinds: ["fix"],
  render: (page) =>
    browse(page, {
      watch: ["fix"],
      async load(query) {
        const { fixes, total } = await api.get("/fixes", query);
        return { items: fixes, total };
      },
      empty: {
        title: "No cures yet",
        hint: "One is learned when a command fails, and passes after another command or when run another way.",
      },
      row: (fix) => ({
        title: fix.action,
        text: fix.error,
        meta: [
          markBadge(fix.state),
          !fix.offered && !fix.state && badge("not offered", "warn"),
          `worked ${fix.workedIn.length} of ${count(fix.workedIn.length + fix.failedIn.length, "time")}`,
          !page.project && fix.project,
        ],
        aside: ago(fix.lastWorkedAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (fix) => fixDetail(page, fix)),
    }),
});

function fixDetail(page, fix) {
  const remove = forgetButton(
    page,
    { ids: [fix.id] },
    { label: "Delete", what: "this cure", name: fix.action },
  );
  function mark(state) {
    page.stayOn(fix.id);
    return api.post("/fixes/mark", { id: fix.id, state });
  }
  const step = ({ observationId, command, file, added }) =>
    h(
      "li",
      recordLink(observationId, file ? "Edit" : "Run"),
      " ",
      h("code", file ?? command),
      added && [", adding ", h("code", added)],
    );
  return [
    heading(
      fix.action,
      [markBadge(fix.state), fix.project],
      [markButtons(fix.state, mark), remove],
    ),
    fix.state &&
      h(
        "p.muted",
        fix.state === "pinned" ? "It is offered however it fares." : "It is never offered.",
      ),
    section("When it fails with", codeBlock(fix.error)),
    section("The agent is told to", prose(withCode(fix.rule))),
    section("As it was first run", h("ol.bullets", fix.steps.map(step))),
    section(
      "Record",
      properties({
        Worked: count(fix.workedIn.length, "time"),
        "Did not work": fix.failedIn.length > 0 && count(fix.failedIn.length, "time"),
        "Last worked": ago(fix.lastWorkedAt),
        "Learned in": recordLink(fix.sessionId),
      }),
    ),
  ];
}
