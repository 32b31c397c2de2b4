import { api, isAnswering, serverUrl, tenant } from "./api.js";
import { recall } from "./storage.js";

const LONGEST_WAIT_MS = 15_000;
const CHECK_MS = 5000;

const events = new EventTarget();
let socket = null;
let retry = null;
let check = null;
let lastSeq = null;
let failures = 0;
let state = null;

/** The listener gets { action, kind, id, project }, or { action: "reset" } when anything may have changed. */
export function onChange(listener, signal) {
  events.addEventListener("change", (event) => listener(event.detail), { signal });
}

/** The listener gets "live", "reconnecting" (the server answers, with no stream) or "down". */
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
  check = setInterval(checkServer, CHECK_MS);
}

export function disconnect() {
  clearTimeout(retry);
  clearInterval(check);
  if (!socket) return;
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
}

/** A frozen server keeps its connections open, so only a question shows that it is not there. */
async function checkServer() {
  if (document.hidden) return;
  const asked = socket;
  const answers = await isAnswering();
  if (socket !== asked) return;
  if (!answers) become("down");
  else if (state === "down") {
    become("reconnecting");
    connect();
  }
}

function reconnect() {
  if (state !== "down") become("reconnecting");
  retry = setTimeout(connect, Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS));
  // A refused handshake gives no reason. A request shows whether the secret has changed, and
  // whether the server is up behind a proxy that passes no WebSocket.
  api.get("/viewer/about").then(
    () => emit("change", { action: "reset" }),
    (error) => error.status === 401 || state === "live" || become("down"),
  );
}

function become(next) {
  // Loads that failed meanwhile are tried again.
  if (state === "down" && next !== "down") emit("change", { action: "reset" });
  state = next;
  emit("connection", state);
}

function receive(frame) {
  const isFirst = lastSeq === null;
  lastSeq = frame.seq;
  if (frame.type === "hello") {
    failures = 0;
    become("live");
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
