// The menu: the views, under the questions that they answer.

import { fill, h, svg } from "./dom.js";
import { number } from "./format.js";
import { link, Page, views } from "./router.js";

const QUESTIONS = {
  helping: "Is it helping?",
  attention: "What needs me?",
  happened: "What happened?",
  knows: "What does it know?",
  underway: "What is under way?",
};
const RECOUNT_MS = 60_000;

export const nav = h("nav.nav", { "aria-label": "Views" });
// The figures beside the entries. They outlast a view, and are counted afresh for each project.
const counters = new Map();
let counting = null;

const sorted = (test) => [...views.values()].filter(test).sort((a, b) => a.order - b.order);
const topOf = (view) => views.get(view.under) ?? view;

export function drawNavigation(view, project) {
  if (!counting || counting.project !== project) startCounting();
  const entry = (each) =>
    h(
      "a",
      { href: link(each.name), "aria-current": each === topOf(view) && "page" },
      svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: each.icon })),
      h("span", each.menuTitle ?? each.title),
      counters.get(each),
    );
  const group = ([name, question]) => [
    h("h2", question),
    sorted((each) => each.group === name).map(entry),
  ];
  fill(nav, Object.entries(QUESTIONS).map(group));
}

/** The bar that leads to the views which share this one's entry. Whole views keep their id. */
export function tabBar(view, id) {
  const top = topOf(view);
  const tabs = [top, ...sorted((each) => each.under && each.under === top.name)];
  const tab = (each) =>
    h(
      "a",
      {
        href: link(each.name, top.sharesId ? id : null),
        "aria-current": each === view && "page",
      },
      each.title,
    );
  return tabs.length > 1 && h("nav.tabs", { "aria-label": top.title }, tabs.map(tab));
}

export const sectionTitle = (view) => topOf(view).menuTitle ?? topOf(view).title;

export function stopCounting() {
  counting?.close();
  counting = null;
}

function startCounting() {
  stopCounting();
  const page = (counting = new Page());
  for (const view of sorted((each) => each.counter)) {
    const element = h("span.counter-badge", { class: view.group === "attention" && "warn" });
    // Where the figure cannot be had none is shown, and the view itself says why.
    const update = async () => {
      const amount = await view.counter.load(page.project).catch(() => 0);
      element.textContent = amount ? number(amount) : "";
    };
    counters.set(view, element);
    page.watch(view.counter.watch, update);
    page.every(RECOUNT_MS, update);
    update();
  }
}
