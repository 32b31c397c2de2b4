// Forgetting several sessions: only ones that the list shows, each by name.

import { api } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { count, dateTime } from "../lib/format.js";
import { button, metaLine, notice, toast } from "../lib/parts.js";
import { forgetPlan } from "../lib/records.js";
import { sessionTitle } from "../lib/sessions.js";

/** None is ticked at first: a list may be everything, or hold sessions that barely match. */
export function forgetSessions(page, sessions) {
  if (!sessions.length) throw new Error("The list is empty, so there is nothing to forget.");
  const plan = h(".plan");
  const boxes = sessions.map(({ id }) =>
    h("input", { type: "checkbox", name: id, onchange: preview }),
  );
  const chosen = () => boxes.filter((box) => box.checked).map(({ name }) => name);

  async function preview() {
    const ids = chosen();
    fill(plan);
    if (!ids.length) return;
    const shown = await forgetPlan({ ids }).catch((error) => notice("bad", error.message));
    if (String(ids) === String(chosen())) fill(plan, shown);
  }
  const tickAll = (label, isTicked) =>
    button(label, () => {
      boxes.forEach((box) => (box.checked = isTicked));
      return preview();
    });
  const line = (session, at) =>
    h(
      "label",
      boxes[at],
      h(
        "div",
        h(".row-title", sessionTitle(session)),
        metaLine([
          session.project,
          dateTime(session.startedAt),
          count(session.observationCount, "step"),
        ]),
      ),
    );
  openDialog({
    title: "Forget which sessions?",
    content: [
      h(
        ".buttons.start",
        tickAll("All", true),
        tickAll("None", false),
        h("span.muted", `of the ${sessions.length} in the list`),
      ),
      h(".choices", sessions.map(line)),
      plan,
    ],
    action: "Forget",
    tone: "destroy",
    async submit() {
      const ids = chosen();
      if (!ids.length) throw new Error("Tick the sessions to forget.");
      await api.post("/forget", { ids });
      toast(`Erased ${count(ids.length, "session")}`);
      page.closeRecord();
    },
  });
}
