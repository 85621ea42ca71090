#!/bin/sh
# Tells the chair how things stand, from the digests that the daemon keeps. It starts no Python.
[ "${COUNCIL_EXECUTOR:-}" = 1 ] && exit 0

if [ -n "${CLAUDE_ENV_FILE:-}" ]; then # last on the PATH, so that an installed `council` wins
  bin=$(cd "$(dirname "$0")/bin" && pwd | sed "s/'/'\\\\''/g")
  printf "export PATH=\"\$PATH\":'%s'\n" "$bin" >>"$CLAUDE_ENV_FILE"
fi

# As council_home() finds it.
if [ -n "${COUNCIL_HOME:-}" ]; then
  state=$COUNCIL_HOME
  case $state in "~"/*) state=$HOME${state#"~"} ;; esac
elif [ -z "${XDG_STATE_HOME:-}" ] && [ "$(uname)" = Darwin ]; then
  state="$HOME/Library/Application Support/vault-council"
else
  state=${XDG_STATE_HOME:-$HOME/.local/state}/vault-council
fi

set -- "$state"/vaults/*/digest.txt
if [ ! -f "$1" ]; then
  echo "vault-council is not set up. If the person wants to use it, /council:setup does that."
  exit 0
fi

# Each line is a folder, a tab and text. The deepest folder that holds this one counts.
HERE=$(cd "${CLAUDE_PROJECT_DIR:-.}" && pwd -P)/ awk -F '\t' '
  index(ENVIRON["HERE"], $1 "/") == 1 {
    if (length($1) > deepest) { deepest = length($1); text = "" }
    if (length($1) == deepest) text = text $2 "\n"
  }
  END {
    if (text == "") text = "vault-council has no project for this folder. /council:setup makes one.\n"
    printf "%s", text
  }
' "$@"
