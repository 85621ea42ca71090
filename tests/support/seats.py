"""Shell scripts in the place of a meeting's models, and the prompts that they really received."""

import json
import re
from dataclasses import dataclass

from tests.support.world import AGENT, NoteFile
from vault_kit.edit import new_note

_STAGE = r"^# Stage: (.+), round (\d+)$"
# It copies its prompt to stderr, which the job's folder keeps.
_SEAT = r"""
prompt=$(cat); printf 'seat %s\n%s\n' "$0" "$prompt" >&2
stage=$(printf '%s\n' "$prompt" | sed -n 's/^# Stage: \(.*\), round \(.*\)$/\1 \2/p' | tail -n 1)
told() { case $prompt in *"$1"*) ;; *) return 1 ;; esac; }
"""


def sh(script):
    return {"sh": script}


def seat(world, name, settings=None, **replies):
    """By stage, or `stage_round`. Any other stage gets a line that only this seat would write."""
    cases = ""
    for stage, reply in sorted(replies.items(), key=lambda each: "_" not in each[0]):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        is_script = isinstance(reply, dict) and "sh" in reply
        script = reply["sh"] if is_script else f"cat <<'END'\n{text}\nEND"
        cases += f"'{stage.replace('_', ' ')}'*) {script}\n;;\n"
    script = f'{_SEAT}case $stage in\n{cases}*) echo "{mark(name)} $stage" ;;\nesac'
    script = f"if [ -e .council/TASK.md ]; then\n{AGENT}\nelse\n{script}\nfi"
    return world.executor(name, command=["sh", "-c", script, name], **settings or {})


def mark(name):
    """It does not spell the name, which judges must never see."""
    return f"words-{name.encode().hex()}"


def meeting(world, body="Which store?", name="Store", **properties):
    text = new_note({"status": "ready"} | properties, body)
    return world.note(f"Council/app/Meetings/{name}.md").write(text)


def minutes(world, note):
    name = f"{note['id']} minutes {note['attempt']}"
    return NoteFile(world.vault / f"Council/app/Minutes/{name}.md")


@dataclass
class Received:
    seat: str
    stage: str
    round: int
    whole: str

    @property
    def new(self):
        """What follows the seat's own last reply."""
        return self.whole.rpartition("</your-reply>")[2]


def received(world, stage=None, by=None):
    found = []
    for log in sorted(world.home.jobs.glob("*/0.err"), key=lambda file: file.stat().st_mtime_ns):
        first, _, prompt = log.read_text().partition("\n")
        if stages := re.findall(_STAGE, prompt, re.MULTILINE):
            found.append(Received(first[len("seat ") :], stages[-1][0], int(stages[-1][1]), prompt))
    return [each for each in found if stage in (None, each.stage) and by in (None, each.seat)]
