#!/usr/bin/env bash
# Installs into .venv when needed, then serves. Arguments go to `agentmemory serve`;
# --install-only stops before that. With a backup configured it also restores first,
# backs up while serving, and backs up once more after the server stops.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv

fail() {
  echo "start.sh: $*" >&2
  exit 1
}

is_recent_python() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

venv_python() {
  if [ -d "$venv/Scripts" ]; then echo "$venv/Scripts/python.exe"; else echo "$venv/bin/python"; fi
}

create_venv() {
  local candidate
  for candidate in python3 python python3.14 python3.13 python3.12 python3.11; do
    if is_recent_python "$candidate"; then
      "$candidate" -m venv --clear "$venv" && return
      rm -rf "$venv"
      fail "could not create $venv. On Debian and Ubuntu, install python3-venv."
    fi
  done
  fail "Python 3.11 or later is needed, and none is on PATH."
}

# Packages come in several steps, and pip would call those of a later step a conflict.
pip_install() {
  "$(venv_python)" -m pip install --quiet --disable-pip-version-check --no-warn-conflicts "$@" >&2
}

install() {
  local python wanted stamp=$venv/installed-requirements needed=$venv/needed-requirements.txt
  is_recent_python "$(venv_python)" || create_venv
  python=$(venv_python)
  # The folder is part of the stamp, because an editable install breaks when it moves.
  wanted="$root $(cksum <"$root/requirements.txt")"
  if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$wanted" ]; then return; fi
  echo "Installing into $venv ..." >&2
  "$python" -m pip --version >/dev/null 2>&1 || "$python" -m ensurepip >&2
  # These packages come apart from the rest: no marker can name a system that they have no wheel
  # for, such as Alpine or macOS 12.
  grep -Ev '^(onnxruntime|tree-sitter(-json)?)==' "$root/requirements.txt" >"$needed"
  pip_install --no-deps --requirement "$needed" --editable "$root" ||
    fail "the install failed; pip's message is above."
  pip_install --only-binary :all: --constraint "$root/requirements.txt" onnxruntime ||
    echo "start.sh: going on without onnxruntime, so search will use keywords alone." >&2
  pip_install --only-binary :all: --constraint "$root/requirements.txt" tree-sitter{,-json} ||
    echo "start.sh: going on without tree-sitter, so setup cannot edit JSON with comments." >&2
  echo "$wanted" >"$stamp"
}

install
python=$(venv_python)
case "${1:-}" in
  --install-only) exit 0 ;;
  -h | --help) exec "$python" "$root/src/app.py" --help ;;
esac

# Python answers this because the setting may be in the data folder's .env.
# If that file is unreadable, the server says why.
backup=$("$python" -c 'from agentmemory.common.home import environment
given = environment()
wanted = "AGENTMEMORY_DATASET_REPO" in given or "AGENTMEMORY_BACKUP_DIR" in given
print(wanted and "AGENTMEMORY_DATABASE_URL" not in given, end="")' \
  2>/dev/null) || true
[ "$backup" = True ] || exec "$python" "$root/src/app.py" "$@"

server=
stopping=
trap 'stopping=yes; [ -z "$server" ] || kill -TERM "$server" 2>/dev/null || true' TERM INT HUP

# `wait` returns early when a signal arrives, so ask again until the process has really ended.
finish() {
  while kill -0 "$1" 2>/dev/null; do wait "$1" || true; done
  wait "$1"
}

# Serving after a failed restore is safe: a store that did not come from the backup cannot
# overwrite it, and health reports the refusal.
"$python" "$root/sync.py" restore || echo "start.sh: serving without a restore." >&2
[ -z "$stopping" ] || exit 0

"$python" "$root/src/app.py" "$@" &
server=$!
"$python" "$root/sync.py" watch &
sidecar=$!

status=0
finish "$server" || status=$?
server=
# The last backup starts only now, so it holds every write that the server acknowledged.
kill -TERM "$sidecar" 2>/dev/null || true
finish "$sidecar" || "$python" "$root/sync.py" || status=1
exit "$status"
