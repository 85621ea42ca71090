"""What an executor replies when it is asked something, and not set to work."""

import json
import re

from tests.simulation.paid_calls import Purpose, purpose_of
from tests.simulation.words import number_of, origin_of, secrets_in

_ENDINGS = {"reply": 8, "malformed": 2, "quota": 1, "lost": 1, "timeout": 0.5}
_PERSISTENT_ENDINGS = ("malformed", "lost")


def ending_of_call(world):
    """Chooses how a call ends. In some seeds every call ends badly, even after the storm."""
    persistent = (each for each in _PERSISTENT_ENDINGS if world.has(f"replies {each}", 0.1))
    return next(persistent, None) or world.pick(_ENDINGS, calm="reply")


def reply_to(world, run):
    """Returns a name for the kind of reply, and its text, which repeats every private word."""
    said = " ".join(["I think so.", *dict.fromkeys(secrets_in(run.told))])
    match purpose_of(run):
        case Purpose.PLAN:
            return _split(world, run, said)
        case Purpose.SEAT:
            return _speak(world, run, said)
        case Purpose.JUDGE:
            labels = re.findall(r"^# Entry (\w)$", run.told, re.MULTILINE)
            world.random.shuffle(labels)
            return "a ranking", json.dumps({"ranking": labels, "reason": said})
        case _:
            return "an opinion", f"Verdict: approve. {said}"


def _split(world, run, said):
    if world.chance("planner asks", 0.3):
        question = {"question": f"Which? {said}", "options": ["red", "blue"]}
        return "a question", json.dumps({"questions": [question]})
    origin = origin_of(run.told)
    keys = ["first", "second"][: world.random.choice((1, 2))]
    tasks = [
        {
            "key": key,
            "title": f"The {key} step of plan {number_of(origin)}",
            "body": f"Do {origin}. {said}",
            "scope": ["src/**"],
            "criteria": ["It works"],
            "depends_on": keys[:place],
        }
        for place, key in enumerate(keys)
    ]
    return "a split", json.dumps({"tasks": tasks})


def _speak(world, run, said):
    """A seat is sent its whole history, so only the last line shows what is asked of it now."""
    if '"agree"' not in run.job.steps[0].stdin.strip().rpartition("\n")[2]:
        return "an answer", said
    if world.has("never agrees"):
        return "an objection", json.dumps({"agree": False, "objections": [said]})
    return "an agreement", json.dumps({"agree": True, "objections": []})
