import { cli } from "../lib/about.js";
import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { momentBox, searchBox } from "../lib/filters.js";
import { clock, count, number } from "../lib/format.js";
import { createDialog, fieldsOf } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { authorOf } from "../lib/names.js";
import { badge, metaLine, notice, section, table } from "../lib/parts.js";
import { placeOf } from "../lib/projects.js";
import { forgetButton } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { formButton, offerUndo, writeButton } from "../lib/writes.js";
import { factChart, holdsAt } from "./fact-chart.js";

const MOST_LOADED = 5000;
const MOST_SHOWN = 300;
const VALUE = {
  object: { label: "Value", required: true, placeholder: "9090" },
  validFrom: { label: "True since", type: "datetime-local", hint: "optional" },
};

registerView({
  name: "facts",
  title: "Facts",
  about: "What was true when. A new value closes the one before.",
  under: "memories",
  order: 40,
  kinds: ["fact"],
  locate: (fact) => [null, { subject: fact.subject }],
  render(page) {
    const load = () => loadFacts(page.params);
    const shown = live(page, { load, render: (found) => factPage(page, found), watch: ["fact"] });
    page.onRoute(() => shown.reload());
    const filters = [
      searchBox(page, "Search facts", "subject"),
      momentBox(page),
      momentBox(page, "knownAt", "As known at"),
    ];
    const add = formButton("New fact", () => addFact(page), { tone: "primary" });
    return [toolbar(filters, [add]), h(".sheet", shown)];
  },
});

const statement = ({ subject, predicate, object }) => `${subject} ${predicate} ${object}`;

async function loadFacts({ project, subject = "", knownAt, asOf, from, to }) {
  const query = { project, knownAt, history: true, limit: MOST_LOADED };
  let { facts, total } = await api.get("/facts", query);
  const isCut = total > facts.length;
  // The server finds a subject among any number of facts, but only by its whole name.
  if (isCut && subject) ({ facts, total } = await api.get("/facts", { ...query, subject }));
  const parts = subject.toLowerCase().split(/\s+/);
  facts = facts.filter((fact) =>
    parts.every((part) => statement(fact).toLowerCase().includes(part)),
  );
  return {
    facts: facts.slice(-MOST_SHOWN),
    found: facts.length,
    isCut,
    asOf: asOf ?? knownAt,
    from,
    to,
  };
}

function factPage(page, { facts, found, isCut, asOf, from, to }) {
  const cut = [
    isCut &&
      notice(
        "warn",
        `With over ${number(MOST_LOADED)} periods, only a subject's whole name finds them all.`,
      ),
    found > facts.length &&
      notice(
        "warn",
        `These are the latest ${facts.length} of ${number(found)}. Search to see others.`,
      ),
  ];
  if (!facts.length) {
    const none = emptyState({
      title: page.params.subject || page.params.knownAt ? "No facts match" : "No facts yet",
      hint: "Agents record values that change, such as a port, an owner or a version.",
      commands: [cli("facts add staging port 9090")],
    });
    return [cut, none];
  }
  const moment = Date.parse(asOf) || Date.now();
  const row = (fact) => [
    [
      `${fact.subject} ${fact.predicate} `,
      h("strong", fact.object),
      " ",
      holdsAt(fact, moment) && badge(asOf ? "held then" : "holds", "accent"),
    ],
    clock(fact.validFrom),
    fact.validTo && clock(fact.validTo),
    [placeOf(fact), metaLine([authorOf(fact), fact.source && `from ${fact.source}`])],
    !page.params.knownAt && factButtons(page, fact),
  ];
  return [
    cut,
    factChart(page, facts, { moment, asOf, from, to }),
    section(
      count(facts.length, "period"),
      table(["Fact", "From", "Until", "In", ""], facts.toReversed().map(row)),
    ),
  ];
}

function factButtons(page, fact) {
  async function end() {
    const [{ validTo }] = (await api.post("/facts/end", { id: fact.id })).facts;
    // The same value from the moment of its end joins the two periods again.
    offerUndo(`Ended “${statement(fact)}”.`, () =>
      state({ ...fact, validFrom: validTo, validTo: fact.validTo }),
    );
  }
  return h(
    ".buttons",
    fact.current && !fact.many && formButton("Change…", () => changeFact(fact)),
    fact.current && writeButton("End now", end),
    forgetButton(
      page,
      { ids: [fact.id] },
      { what: "this fact", name: statement(fact), closes: false },
    ),
  );
}

function state({ subject, predicate, object, project, many, validFrom, validTo }) {
  const since = validFrom && new Date(validFrom).toISOString();
  return api.post("/facts", {
    subject,
    predicate,
    object,
    project,
    many,
    validFrom: since,
    validTo,
  });
}

const holding = async ({ subject, predicate, project }) =>
  (await api.get("/facts", { subject, predicate, project })).facts;

function changeFact(fact) {
  openDialog({
    title: `Change ${fact.subject} ${fact.predicate}`,
    place: placeOf(fact),
    content: fieldsOf(VALUE, { object: fact.object }),
    async submit(values, { askFirst }) {
      const now = (await holding(fact)).find(({ project }) => project === fact.project);
      if (now && ![fact.object, values.object].includes(now.object))
        askFirst(now.id, "Save over their change", `Someone has just changed it to ${now.object}.`);
      await state({ ...fact, validTo: null, ...values });
    },
  });
}

function addFact(page) {
  createDialog(page, {
    title: "New fact",
    fields: {
      subject: { label: "About", required: true, placeholder: "staging", half: true },
      predicate: { label: "Property", required: true, placeholder: "port", half: true },
      ...VALUE,
    },
    async save(fact, { askFirst }) {
      const rivals = (await holding(fact)).filter(
        ({ project, object, many }) => project !== fact.project && object !== fact.object && !many,
      );
      if (rivals.length) {
        const values = rivals.map((each) => `${each.object} in ${each.project ?? "every project"}`);
        const warning = `It is ${values.join(" and ")}, and that would stay current. To change that value, save to the same project.`;
        askFirst(warning, "Save beside it", warning);
      }
      await state(fact);
    },
  });
}
