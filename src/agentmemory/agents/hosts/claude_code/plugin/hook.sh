#!/bin/sh
# Passes an event to the installed hook, unless Claude Code's settings already do.
PATH="$PATH:$HOME/.local/bin"
project="${CLAUDE_PROJECT_DIR:-.}/.claude"
ours='"command"[[:space:]]*:[[:space:]]*"([^"\\]|\\.)*agentmemory(-hook|\.agents\.hook)'

if grep -Eqs "$ours" "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
  "$project/settings.json" "$project/settings.local.json"; then
  cat >/dev/null
elif command -v agentmemory-hook >/dev/null; then
  exec agentmemory-hook claude-code
elif grep -Eq '"hook_event_name"[[:space:]]*:[[:space:]]*"SessionStart"'; then
  echo '{"systemMessage": "agentmemory is not on the PATH, so this session will not be remembered. Install it, or run: agentmemory setup"}'
fi
