import { api, unlessGone } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { fill, h } from "../lib/dom.js";
import { choice } from "../lib/filters.js";
import { pagedList } from "../lib/list.js";
import { notice } from "../lib/parts.js";
import { registerView } from "../lib/router.js";
import { withSession } from "../lib/sessions.js";
import { STEP_GONE, STEP_TYPES, stepRow } from "../lib/steps.js";

const PAGE = 200;

registerView({
  name: "timeline",
  title: "Timeline",
  about: "One session, in order. Open a line to see all of it.",
  under: "sessions",
  order: 20,
  whole: true,
  kinds: ["observation"],
  locate: (observation) => [observation.sessionId, { at: observation.id }],
  render: (page) => withSession(page, "timeline", timeline),
});

function timeline(page, sessionId, picker) {
  // The observation that a link pointed at, until it has been brought into view.
  let wanted = page.params.at;
  const missing = h(".missing");

  async function load(query) {
    const found = wanted && (await unlessGone(api.get("/replay/step", { id: wanted })));
    if (wanted && !found) fill(missing, notice("warn", STEP_GONE));
    if (found && !query.type && !query.offset) {
      query.offset = found.position - (found.position % PAGE);
      page.setParams({ offset: query.offset || null });
    }
    const fields = { ...query, project: null, sessionId, format: "compact", includeArchived: true };
    const { observations, total } = await api.get("/observations", fields);
    return { items: observations, total };
  }

  const list = pagedList(page, {
    load,
    size: PAGE,
    params: ["type"],
    watch: ["observation"],
    draw: (step) => stepRow(page, step, { open: step.id === wanted }),
    onDraw() {
      if (wanted)
        requestAnimationFrame(() =>
          list.querySelector("[open]")?.scrollIntoView({ block: "center" }),
        );
      wanted = null;
    },
    empty: { title: "This session has no steps" },
  });
  return [toolbar([picker, choice(page, "type", "All types", STEP_TYPES)]), missing, list];
}
