// Whose memory this is, and what the server has switched on.

import { api, serverUrl } from "./api.js";

/** { tenant, holder, readOnly, command, injectsContext, contextLimit }, once the page is signed in. */
export const about = {};

export async function loadAbout() {
  Object.assign(about, await api.get("/viewer/about"));
}

/** The tenant's name, unless it is the one that a plain installation has. */
export const namedTenant = () => about.tenant !== "default" && about.tenant;

const isRemote = () => !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

/** A command line that works as copied. The server's own path means nothing on another machine. */
export const cli = (words) => `${isRemote() ? "agentmemory" : about.command} ${words}`;

/** What a client must be told before it can reach the memory that this page shows. */
export function commandsToConnect() {
  const settings = [
    isRemote() && `AGENTMEMORY_URL ${serverUrl().href.replace(/\/$/, "")}`,
    isRemote() && "AGENTMEMORY_SECRET",
    namedTenant() && `AGENTMEMORY_TENANT ${about.tenant}`,
  ];
  return settings.filter(Boolean).map((setting) => cli(`config set ${setting}`));
}
