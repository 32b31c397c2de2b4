// A browser may deny storage to a framed page. The value then lasts until the page is closed.

const inMemory = new Map();

export function recall(name) {
  try {
    const key = `agentmemory.${name}`;
    return sessionStorage.getItem(key) ?? localStorage.getItem(key);
  } catch {
    return inMemory.get(name) ?? null;
  }
}

/** Keep a value for this tab, or on this device when `lasting`. Null removes it. */
export function keep(name, value, { lasting = true } = {}) {
  try {
    const key = `agentmemory.${name}`;
    sessionStorage.removeItem(key);
    localStorage.removeItem(key);
    if (value !== null) (lasting ? localStorage : sessionStorage).setItem(key, value);
  } catch {
    inMemory.set(name, value);
  }
}
