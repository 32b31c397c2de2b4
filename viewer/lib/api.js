import { recall } from "./storage.js";

// Everything is addressed from the page's own URL, so any proxy's port and path carry over.
const root = location.origin + location.pathname.replace(/(\/agentmemory)?\/viewer\/?$/, "");
export const tenant = new URLSearchParams(location.search).get("tenant_id");

const lockListeners = [];

export class ApiError extends Error {
  constructor(message, status, body = {}) {
    super(message);
    this.status = status;
    this.body = body;
  }
}

/** Each takes a path under /agentmemory and its fields, and throws an ApiError on failure. */
export const api = {
  get: (path, fields) => send("GET", path, fields),
  post: (path, fields) => send("POST", path, fields),
  patch: (path, fields) => send("PATCH", path, fields),
  delete: (path, fields) => send("DELETE", path, fields),
};

export function onLocked(listener) {
  lockListeners.push(listener);
}

export function serverUrl(path = "", fields = {}) {
  const url = new URL(root + path);
  for (const [name, value] of Object.entries(fields)) {
    if (value != null && value !== "") url.searchParams.set(name, value);
  }
  return url;
}

async function send(method, path, fields = {}) {
  const inUrl = method === "GET";
  const url = serverUrl(`/agentmemory${path}`, { ...(inUrl && fields), tenant_id: tenant });
  let response;
  try {
    response = await fetch(url, {
      method,
      headers: { ...authorization(), ...(!inUrl && { "Content-Type": "application/json" }) },
      body: inUrl ? undefined : JSON.stringify(fields),
    });
  } catch {
    throw new ApiError("The server did not answer. Check that it is running.", 0);
  }
  const body = await response.json().catch(() => null);
  if (response.status === 401) lockListeners.forEach((listener) => listener());
  if (response.ok && body) return body;
  const message = body?.error ?? `The reply (HTTP ${response.status}) was not from agentmemory.`;
  throw new ApiError(message, response.status, body ?? {});
}

/** The chosen project, or else the most recently active one, for views that show exactly one. */
export async function oneProject(page) {
  return page.project ?? (await api.get("/projects")).projects[0]?.name;
}

function authorization() {
  const secret = recall("secret");
  if (!secret) return {};
  // A header is bytes, and the server reads them as UTF-8.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(secret))}` };
}
