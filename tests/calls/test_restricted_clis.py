"""Real CLIs, and the tool loop, complete a task with `network: restricted`.

The subscription's stand-in is the user's own proxy, and forwards nothing. So the vendors' hosts
pass our filter by their real names, and none is looked up or reached.
"""

from pathlib import Path

import pytest

from tests.support.agents import by_subscription, connect, report, scripted, shell, subscribed
from tests.support.servers import site

pytestmark = pytest.mark.long


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_a_cli_works_on_its_subscription(name, make_world, tmp_path):
    world = make_world()
    with subscribed(tmp_path / "model") as model, site() as database, site() as outside:
        getattr(model.server, f"sign_in_{name}")(Path.home(), seconds_left=-60)
        world.configure(network_allow=database.address)
        world.executor(name, **by_subscription(name, model))
        probes = f"curl -sS {database.address} > c; curl -s {outside.address} >> c"
        model.play(shell(f"{probes}; curl https://other.test; {report('done')}"), {"say": "Done."})
        task = world.task("Work", network="restricted")
        world.run()
        assert (task["status"], task["attempt"]) == ("review", "1"), task.text
        assert world.git("show", "council/T-001:c") == "hello"
        assert outside.seen == []
        assert model.server.refreshes == 1  # outside the job, which reaches no sign-in server
        tools = str(model.entries()[0]["tools"])
        assert "web_search" not in tools
        assert "WebSearch" not in tools
    written = world.report(task).text
    assert 'network_allow:\n>   - "other.test"\n> ```' in written, written


def test_codex_with_another_provider_asks_for_no_host_of_its_own(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        world.executor("codex", **connect("codex", model))
        # The pause leaves time for what Codex does in the background.
        model.play({"sleep": 1}, shell(f"touch c; {report('done')}"), {"say": "Done."})
        task = world.task("Work", network="restricted")
        world.run()
    assert task["status"] == "review", task.text
    assert "refused" not in world.report(task).text


def test_the_tool_loop_reaches_a_local_model_for_a_local_only_task(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model, site() as upstream:
        settings = {"endpoint": model.url, "model": "scripted", "privacy": "local-only"}
        world.executor(adapter="chat", env=f"HTTPS_PROXY={upstream.address}", **settings)
        work = f"curl https://pypi.org; touch c; {report('done')}"
        model.play(shell(work), {"say": "Done."})
        task = world.task("Private", network="restricted", privacy="local-only")
        world.run()
    assert task["status"] == "review", task.text
    assert upstream.seen == []
    assert '- "pypi.org"' in world.report(task).text
    assert "reaches only local addresses" in world.report(task).text
