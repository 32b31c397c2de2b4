#!/bin/sh
# Starts the installed MCP server. Setup may have used an installation that is not on the PATH.
PATH="$PATH:$HOME/.local/bin"
settings="${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json"
program=$(command -v agentmemory) ||
  program=$(sed -n 's|^ *"command": "\(/.*/agentmemory\)",*$|\1|p' "$settings" | head -n 1)
exec "${program:-agentmemory}" mcp --tools lean --plugin-of claude-code
