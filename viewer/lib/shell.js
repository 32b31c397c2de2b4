// The frame around every view: navigation, the project switcher and the stream's state.

import { api, tenant } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { showShortcuts } from "./keyboard.js";
import { button } from "./parts.js";
import { currentRoute, go, link, onRoute, pageFor, views } from "./router.js";
import { emptyState } from "./states.js";
import { keep, recall } from "./storage.js";
import { onChange, onConnection } from "./stream.js";

const GROUPS = ["Overview", "History", "Knowledge", "Work", "Inspect"];
const THEMES = ["system", "light", "dark"];
const UNKNOWN_VIEW = {
  title: "Not found",
  render: () => emptyState({ title: "There is no such view", hint: "Choose one from the menu." }),
};

const nav = h("nav.nav", { "aria-label": "Views" });
const switcher = h("select", { id: "project", "aria-label": "Project", onchange: switchProject });
const connection = h("span.connection", { role: "status" }, "Connecting");
const title = h(".title");
const main = h("main", { tabindex: -1 });
const shell = h(".shell");
let projects = [];
let askedAbout = new Set();

export function showShell(app, known) {
  projects = known.map(({ name }) => name);
  const menu = button("Menu", () => shell.classList.toggle("menu-open"), { tone: "menu" });
  const skip = button("Skip to content", () => main.focus(), { tone: "skip" });
  const sidebar = h("aside.sidebar", logo(), tenant && h(".tenant", `Tenant: ${tenant}`), nav);
  sidebar.append(settings());
  sidebar.onclick = (event) => event.target.closest("a") && shell.classList.remove("menu-open");
  fill(
    app,
    fill(shell, skip, sidebar, h("header.topbar", menu, title, connection, switcher), main),
  );
  show(currentRoute());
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
  const lock = () => {
    keep("secret", null);
    location.reload();
  };
  return h(
    ".settings",
    theme,
    button("Keys", showShortcuts),
    recall("secret") && button("Lock", lock),
  );
}

function show(route) {
  const view = views.get(route.view) ?? UNKNOWN_VIEW;
  const page = pageFor(route);
  if (!page) return;
  const top = views.get(view.under) ?? view;
  const tabs = [top, ...sorted((each) => each.under && each.under === top.name)];
  const anchor = (each, current) =>
    h("a", { href: link(each.name), "aria-current": each === current && "page" }, each.title);
  const group = (name) => {
    const members = sorted((each) => each.group === name).map((each) => anchor(each, top));
    return members.length > 0 && [name !== GROUPS[0] && h("h2", name), members];
  };
  const hadFocus = nav.contains(document.activeElement);
  document.title = `${view.title} · agentmemory`;
  fill(nav, GROUPS.map(group));
  fill(title, h("h1", top.title), h("p", view.about));
  drawSwitcher();
  main.dataset.view = route.view;
  const tabBar =
    tabs.length > 1 &&
    h(
      "nav.tabs",
      { "aria-label": top.title },
      tabs.map((each) => anchor(each, view)),
    );
  fill(main, tabBar, view.render(page));
  main.scrollTop = 0;
  if (hadFocus) main.focus();
}

function sorted(test) {
  return [...views.values()].filter(test).sort((a, b) => a.order - b.order);
}

function drawSwitcher() {
  const chosen = currentRoute().params.project ?? "";
  const names = [...new Set(["", ...projects, chosen])];
  const option = (name) => h("option", { value: name }, name || "All projects");
  fill(switcher, names.map(option)).value = chosen;
}

function switchProject() {
  const { view, params } = currentRoute();
  const target = views.has(view) && view !== "record" ? view : "dashboard";
  go(link(target, null, { q: params.q, project: switcher.value }));
}

async function reloadProjects() {
  try {
    const names = (await api.get("/projects")).projects.map(({ name }) => name);
    if (String([...names].sort()) === String([...projects].sort())) return;
    projects = names;
    drawSwitcher();
  } catch {
    askedAbout = new Set(); // The view reports the failure; the next change asks again.
  }
}

onRoute((route) => shell.isConnected && show(route));

onChange(({ action, kind, project }) => {
  const isNew = project && !projects.includes(project) && !askedAbout.has(project);
  if (isNew) askedAbout.add(project);
  if (isNew || kind === "project" || action === "reset") reloadProjects();
});

onConnection((isLive) => {
  connection.textContent = isLive ? "Live" : "Reconnecting";
  connection.className = `connection ${isLive ? "ok" : "warn"}`;
});
