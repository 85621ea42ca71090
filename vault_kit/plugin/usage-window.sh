#!/bin/sh
# Warns once as a usage window of Claude's runs out. $1 is the hook's event. It goes by the figures
# that vault-council last read, and without them warns 3.5 hours into the five-hour window.
# The window belongs to the account and not to a session, and so does the plugin's data folder.
[ "${COUNCIL_EXECUTOR:-}" = 1 ] && exit 0
WARN_AFTER=12600
WINDOW=18000
WARN_AT=80 # percent of the five-hour window
WARN_AT_WEEKLY=90
FIGURES_LAST=3600 # seconds

hook=$1
event=$(cat)
record=${CLAUDE_PLUGIN_DATA:?}/window
now=$(date +%s)

# Says $1, after writing $2 to the file $3, and exits.
warn() {
  case $event in *'"agent_id":'*) exit 0 ;; esac # a subagent cannot hand the work over
  mkdir -p "$CLAUDE_PLUGIN_DATA" && echo "$2" >"$3"
  text="$1 /council:offload turns the remaining work into tasks and writes the handoff."
  printf '{"systemMessage": "%s", "hookSpecificOutput": {"hookEventName": "%s", "additionalContext": "%s"}}\n' \
    "$text" "$hook" "$text"
  exit 0
}

# Reads one account's figures, as chair_warning.py writes them, and warns if they call for it.
check_figures() {
  read -r folder && [ "$folder" -ef "${CLAUDE_CONFIG_DIR:-$HOME/.claude}" ] || return 0
  while IFS='|' read -r read_at resets_at used name resets; do
    case $read_at$resets_at$used in "" | *[!0-9]*) continue ;; esac
    [ "$resets_at" -gt "$now" ] || continue
    limit=$WARN_AT_WEEKLY
    if [ "$name" = 5-hour ]; then
      limit=$WARN_AT
      # An old figure may have grown since. One that is high enough needs no estimate either way.
      [ $((now - read_at)) -lt "$FIGURES_LAST" ] || [ "$used" -ge "$limit" ] && has_figure=1
    fi
    warned_until=0
    [ -f "$record-$name" ] && read -r warned_until <"$record-$name"
    case $warned_until in "" | *[!0-9]*) warned_until=0 ;; esac
    if [ "$used" -ge "$limit" ] && [ "$warned_until" -le "$now" ]; then
      warn "$used% of Claude's $name usage window is used, and it resets at $resets." \
        "$resets_at" "$record-$name"
    fi
  done
}

# Where council_home() may be. Trying both of the defaults saves starting `uname` at each tool call.
state=${COUNCIL_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/vault-council}
case $state in "~"/*) state=$HOME${state#"~"} ;; esac
[ -n "${COUNCIL_HOME:-}" ] || [ -d "$state" ] || state="$HOME/Library/Application Support/vault-council"
has_figure=
for figures in "$state"/usage/*.claude; do
  [ -f "$figures" ] && check_figures <"$figures"
done

[ -f "$record" ] && read -r began warned <"$record"
case ${began:-} in "" | *[!0-9]*) began=0 ;; esac
age=$((now - began))

if [ "$age" -ge "$WINDOW" ] || [ "$age" -lt 0 ]; then
  mkdir -p "$CLAUDE_PLUGIN_DATA" && echo "$now" >"$record"
elif [ "$age" -ge "$WARN_AFTER" ] && [ -z "${warned:-}$has_figure" ]; then
  warn "Claude has been in use for 3.5 hours, so its usage window may end soon." \
    "$began warned" "$record"
fi
