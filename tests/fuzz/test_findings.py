"""What fuzzing and the growth benchmark have found. It also keeps their checks in working order."""

import json

import pytest

from tests.fuzz.parsers import PARSERS
from vault_council._meetings.rules import replies
from vault_council._notes.kinds import Project, Task

pytestmark = pytest.mark.filterwarnings("ignore:Possible nested set")


@pytest.mark.parametrize("name", PARSERS)
def test_every_seed_passes(name):
    check, pieces, frames = PARSERS[name]
    for frame in frames:
        for piece in pieces:
            check(frame.replace("…", piece * 2))


def test_a_glob_with_a_backward_range_is_no_crash():
    assert Task.read({"scope": "app/[user-id]/page.tsx"})[1] is None
    assert Task.read({"scope": r"app/\[user-id]/page.tsx"})[1] is None


def test_aliases_in_a_reply_are_not_expanded():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(8))
    reply = replies.form_of("review", replies.Expected()).read(f"{bomb}satisfied: true\nscore: *a8")
    assert (reply.value.score, len(reply.remarks) <= len(bomb)) == (None, True)


@pytest.mark.parametrize("entry", ["a." * 130 + "com", "[fe80::1%eth0]:80"], ids=["long", "zone"])
def test_a_host_that_the_proxy_would_drop_is_refused_in_a_note_but_still_loads(entry):
    assert "`network_allow` is invalid" in Project.read({"network_allow": [entry]})[1]
    stored = Project.model_validate_json(json.dumps({"network_allow": [entry]}))
    assert stored.network_allow == (entry,)
