import { keep, recall } from "./storage.js";

// Everything is addressed from the page's own URL, so any proxy's port and path carry over.
const root = location.origin + location.pathname.replace(/(\/agentmemory)?\/viewer\/?$/, "");
export const tenant = new URLSearchParams(location.search).get("tenant_id");

const PATIENCE_MS = 8000;
const lockListeners = [];
const otherTabs = new BroadcastChannel(`agentmemory.lock ${root}`);
otherTabs.onmessage = lock;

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

export function lockEveryTab() {
  otherTabs.postMessage("lock");
  lock();
}

function lock() {
  keep("secret", null);
  lockListeners.forEach((listener) => listener());
}

/** What a request resolves to, or null if its record is not there. */
export function unlessGone(request) {
  return request.catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

export async function isAnswering() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(serverUrl("/agentmemory/livez"), { signal }).catch(() => null);
  return Boolean(response?.ok);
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
  if (response.status === 401) lock();
  if (response.ok && body) return body;
  const message = body?.error ?? `The reply (HTTP ${response.status}) was not from agentmemory.`;
  throw new ApiError(message, response.status, body ?? {});
}

function authorization() {
  const secret = recall("secret");
  if (!secret) return {};
  // A header is bytes, and the server reads them as UTF-8.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(secret))}` };
}
