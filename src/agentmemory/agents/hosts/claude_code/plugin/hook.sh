#!/bin/sh
# Passes an event to the installed hook, unless Claude Code's settings already do.
PATH="$PATH:$HOME/.local/bin"
project="${CLAUDE_PROJECT_DIR:-.}/.claude"
ours='"command"[[:space:]]*:[[:space:]]*"([^"\\]|\\.)*agentmemory(-hook|\.agents\.hook)'

if grep -Eqs "$ours" "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
  "$project/settings.json" "$project/settings.local.json"; then
  cat >/dev/null
elif hook=$(command -v agentmemory-hook); then
  # The full hook writes down how to start its installation's relay, which is quicker.
  note="${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/relay-of$hook}"
  if [ -f "$note" ] && { read -r python && read -r relay; } <"$note" &&
    [ -x "$python" ] && [ -f "$relay" ]; then
    exec "$python" -IS "$relay" claude-code
  fi
  AGENTMEMORY_PLUGIN_NOTE="$note" exec "$hook" claude-code
elif grep -Eq '"hook_event_name"[[:space:]]*:[[:space:]]*"SessionStart"'; then
  echo '{"systemMessage": "agentmemory is not on the PATH, so this session will not be remembered. Install it, or run: agentmemory setup"}'
fi
