// The names of the projects, kept current.

import { api } from "./api.js";
import { onChange } from "./stream.js";

const listeners = [];
let names = [];
let askedAbout = new Set();

/** The most recently active first. */
export const projectNames = () => names;

export function onProjects(listener) {
  listeners.push(listener);
}

export async function loadProjects() {
  const before = String([...names].sort());
  names = (await api.get("/projects")).projects.map(({ name }) => name);
  if (String([...names].sort()) !== before) listeners.forEach((listener) => listener());
  return names;
}

/** For views that show exactly one: the one they stay in, the chosen one, or the last active. */
export async function oneProject(page) {
  return page.project ?? page.params.of ?? (await loadProjects())[0];
}

/** Where a record applies, in words. */
export const placeOf = (record) => record.project ?? "Every project";

/** The same for a row of a list, which need not repeat the chosen project. */
export const placeIn = (page, record) => (!page.project || !record.project) && placeOf(record);

onChange(({ action, kind, project }) => {
  const isNew = project && !names.includes(project) && !askedAbout.has(project);
  if (isNew) askedAbout.add(project);
  // The view reports a failure; the next change asks again.
  if (isNew || kind === "project" || action === "reset")
    loadProjects().catch(() => (askedAbout = new Set()));
});
