// The frame around every view: navigation, the project switcher and the connection's state.

import { about, namedTenant } from "./about.js";
import { lockEveryTab } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { clock } from "./format.js";
import { showShortcuts } from "./keyboard.js";
import { drawNavigation, nav, sectionTitle, stopCounting, tabBar } from "./navigation.js";
import { badge, button } from "./parts.js";
import { onProjects, projectNames } from "./projects.js";
import { closePage, currentRoute, go, link, onRoute, pageFor, views } from "./router.js";
import { emptyState } from "./states.js";
import { keep, recall } from "./storage.js";
import { onConnection } from "./stream.js";

const THEMES = ["system", "light", "dark"];
const CONNECTIONS = {
  live: ["Live", "ok"],
  reconnecting: ["Reconnecting", "warn"],
  down: ["Not answering", "bad"],
};
const UNKNOWN_VIEW = {
  title: "Not found",
  render: () => emptyState({ title: "There is no such view", hint: "Choose one from the menu." }),
};

const switcher = h("select", { id: "project", "aria-label": "Project", onchange: switchProject });
const connection = h("span.connection", { role: "status" });
const outage = h(".outage", { role: "status" });
const title = h(".title");
const main = h("main", { tabindex: -1 });
const shell = h(".shell");

export function showShell(app) {
  const menu = button("Menu", () => shell.classList.toggle("menu-open"), { tone: "menu" });
  const skip = button("Skip to content", () => main.focus(), { tone: "skip" });
  const sidebar = h("aside.sidebar", logo(), nav, settings());
  const marks = [
    badge(about.holder),
    badge(namedTenant() && `Tenant ${about.tenant}`),
    badge(about.readOnly && "Read-only", "warn"),
  ];
  const top = h("header.topbar", menu, title, h(".access", marks), connection, switcher);
  sidebar.onclick = (event) => event.target.closest("a") && shell.classList.remove("menu-open");
  Object.assign(connection, { textContent: "Connecting", className: "connection" });
  fill(app, fill(shell, skip, sidebar, top, outage, main));
  show(currentRoute());
}

/** Leave nothing stored on the page. */
export function hideShell() {
  closePage();
  stopCounting();
  [main, switcher, document.getElementById("toasts")].forEach((element) => fill(element));
}

export function logo() {
  const mark = svg(
    "svg",
    { viewBox: "0 0 20 20", "aria-hidden": true },
    svg("rect", { width: 20, height: 20, rx: 5 }),
    svg("path", { d: "M5.5 6.5h9M5.5 10h6M5.5 13.5h7.5" }),
  );
  return h(".logo", mark, "agentmemory");
}

export function applyTheme() {
  document.documentElement.dataset.theme = recall("theme") ?? "system";
}

function settings() {
  const label = () => `Theme: ${document.documentElement.dataset.theme}`;
  const theme = button(label(), () => {
    const next = THEMES.indexOf(document.documentElement.dataset.theme) + 1;
    keep("theme", THEMES[next % THEMES.length]);
    applyTheme();
    theme.textContent = label();
  });
  return h(
    ".settings",
    theme,
    button("Keys", showShortcuts),
    recall("secret") && button("Lock", lockEveryTab),
  );
}

function show(route) {
  const view = views.get(route.view) ?? UNKNOWN_VIEW;
  const page = pageFor(route);
  const tabs = tabBar(view, route.id);
  if (!page) return main.querySelector(":scope > .tabs")?.replaceWith(tabs);
  const hadFocus = nav.contains(document.activeElement);
  shell.classList.remove("menu-open");
  document.title = `${view.title} · agentmemory`;
  drawNavigation(view, page.project);
  fill(title, h("h1", sectionTitle(view)), h("p", { title: view.about }, view.about));
  drawSwitcher();
  main.dataset.view = route.view;
  fill(main, tabs, view.render(page));
  main.scrollTop = 0;
  if (hadFocus) main.focus();
}

function drawSwitcher() {
  const chosen = currentRoute().params.project ?? "";
  const names = [...new Set(["", ...projectNames(), chosen])];
  const option = (name) => h("option", { value: name }, name || "All projects");
  fill(switcher, names.map(option)).value = chosen;
}

function switchProject() {
  const { view, params } = currentRoute();
  const target = views.has(view) && view !== "record" ? view : "dashboard";
  go(link(target, null, { q: params.q, project: switcher.value }));
  main.focus(); // Or the next key would choose another project.
}

onRoute((route) => shell.isConnected && show(route));
onProjects(drawSwitcher);

onConnection((state) => {
  const [label, tone] = CONNECTIONS[state];
  const isDown = state === "down";
  Object.assign(connection, { textContent: label, className: `connection ${tone}` });
  if (isDown === shell.classList.contains("down")) return;
  shell.classList.toggle("down", isDown);
  const since = clock(new Date());
  fill(outage, isDown && `The server has not answered since ${since}. This is the last it said.`);
});
