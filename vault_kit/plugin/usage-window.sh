#!/bin/sh
# Warns once, 3.5 hours into Claude's five-hour usage window. $1 is the hook's event.
# The window belongs to the account and not to a session, and so does the plugin's data folder.
[ "${COUNCIL_EXECUTOR:-}" = 1 ] && exit 0
WARN_AFTER=12600
WINDOW=18000

event=$(cat)
record=${CLAUDE_PLUGIN_DATA:?}/window
now=$(date +%s)
[ -f "$record" ] && read -r began warned <"$record"
case ${began:-} in "" | *[!0-9]*) began=0 ;; esac
age=$((now - began))

if [ "$age" -ge "$WINDOW" ] || [ "$age" -lt 0 ]; then
  mkdir -p "$CLAUDE_PLUGIN_DATA" && echo "$now" >"$record"
elif [ "$age" -ge "$WARN_AFTER" ] && [ -z "${warned:-}" ]; then
  case $event in *'"agent_id":'*) exit 0 ;; esac # a subagent cannot hand the work over
  echo "$began warned" >"$record"
  text="Claude has been in use for 3.5 hours, so its usage window may end soon."
  text="$text /council:offload turns the remaining work into tasks and writes the handoff."
  printf '{"systemMessage": "%s", "hookSpecificOutput": {"hookEventName": "%s", "additionalContext": "%s"}}\n' \
    "$text" "$1" "$text"
fi
