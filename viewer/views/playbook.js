import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { heading, markBadge, metaLine, withCode } from "../lib/parts.js";
import { oneProject } from "../lib/projects.js";
import { registerView } from "../lib/router.js";
import { emptyState, nothingCaptured } from "../lib/states.js";
import { recordLink } from "../lib/titles.js";
import { markButtons } from "../lib/writes.js";

// What a session showed is stored with no live frame.
const POLL_MS = 30_000;
const PARTS = {
  checks: "How work is checked",
  corrections: "What goes wrong, and the way round it",
  requests: "What you keep asking for",
  files: "What sessions keep reading",
};

registerView({
  name: "playbook",
  title: "Playbook",
  about: "How work is done here, as sessions showed it. Every session starts with this.",
  group: "knows",
  order: 10,
  icon: "M8 4c-1.5-1.2-3.5-1.3-5.5-1v9.5c2-.3 4-.2 5.5 1 1.5-1.2 3.5-1.3 5.5-1V3c-2-.3-4-.2-5.5 1zM8 4v9.5",
  render(page) {
    async function load() {
      const project = await oneProject(page);
      return { project, lines: project ? (await api.get("/playbook", { project })).lines : [] };
    }
    const watch = ["playbook_mark", "practice", "fix"];
    return h(".sheet.narrow", live(page, { load, render: playbook, watch, every: POLL_MS }));
  },
});

function playbook({ project, lines }) {
  if (!project) return emptyState(nothingCaptured("No playbook yet"));
  if (!lines.length) {
    return emptyState({
      title: `No playbook for ${project} yet`,
      hint: "It grows from the checks that sessions run, the failures they cure and the files they read.",
    });
  }
  const line = ({ id, text, state, sessions, lastSeenAt, sourceIds }) =>
    h(
      ".advice",
      { class: state },
      h(
        "div",
        h("p", withCode(text) || h("span.muted", "Its words were forgotten.")),
        metaLine([
          markBadge(state),
          count(sessions, "session"),
          ago(lastSeenAt),
          recordLink(sourceIds[0], "An example"),
        ]),
      ),
      h(
        ".buttons",
        markButtons(state, (next) => api.post("/playbook/mark", { project, id, state: next })),
      ),
    );
  const part = ([name, title]) => {
    const own = lines.filter((each) => each.part === name);
    return own.length > 0 && h("section.card.flush", h("h2", title), own.map(line));
  };
  return [
    heading(project, ["A pinned line never fades. A struck one is never told."]),
    Object.entries(PARTS).map(part),
  ];
}
