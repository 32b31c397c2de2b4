import { api, serverUrl, tenant } from "./api.js";
import { recall } from "./storage.js";

const LONGEST_WAIT_MS = 15_000;

const events = new EventTarget();
let socket = null;
let retry = null;
let lastSeq = null;
let failures = 0;

/** The listener gets { action, kind, id, project }, or { action: "reset" } when anything may have changed. */
export function onChange(listener, signal) {
  events.addEventListener("change", (event) => listener(event.detail), { signal });
}

export function onConnection(listener, signal) {
  events.addEventListener("connection", (event) => listener(event.detail), { signal });
}

export function connect() {
  disconnect();
  const url = serverUrl("/stream/mem-live/viewer", {
    hello: true,
    since: lastSeq,
    token: recall("secret"),
    tenant_id: tenant,
  });
  url.protocol = url.protocol.replace("http", "ws");
  socket = new WebSocket(url);
  socket.onmessage = (message) => receive(JSON.parse(message.data));
  socket.onclose = reconnect;
}

export function disconnect() {
  clearTimeout(retry);
  if (!socket) return;
  socket.onclose = null;
  socket.close();
  socket = null;
}

function reconnect() {
  emit("connection", false);
  retry = setTimeout(connect, Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS));
  // A refused handshake gives no reason. A request shows whether the secret has changed, and
  // whether the server is up behind a proxy that passes no WebSocket.
  api.get("/health").then(
    () => emit("change", { action: "reset" }),
    () => emit("connection", false),
  );
}

function receive(frame) {
  const isFirst = lastSeq === null;
  lastSeq = frame.seq;
  if (frame.type === "hello") {
    failures = 0;
    emit("connection", true);
  }
  // The first hello also covers what was written between the page's requests and the handshake.
  if (frame.type === "reset" || isFirst) emit("change", { action: "reset" });
  else if (frame.type === "change") emit("change", frame);
  else if (frame.type === "compressed_observation") {
    const { id } = frame.data.observation;
    emit("change", { ...frame, action: "created", kind: "observation", id });
  }
}

function emit(name, detail) {
  events.dispatchEvent(new CustomEvent(name, { detail }));
}
