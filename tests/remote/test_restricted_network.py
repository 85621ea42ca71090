"""`network: restricted` on a worker. The outside world is a server on loopback."""

import subprocess
from pathlib import Path

import pytest

from tests.support.npm import needs
from tests.support.servers import site
from tests.support.world import wait_for

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
BEFORE_THE_SETTING = "e24168b"


def test_an_older_worker_declines_the_job_and_a_current_one_restricts_it(
    make_world, queue, workers, tmp_path
):
    git = ["git", "-c", f"safe.directory={ROOT}", "-C", ROOT]
    archive = subprocess.run([*git, "archive", BEFORE_THE_SETTING], capture_output=True)
    if archive.returncode:
        needs(f"the commit {BEFORE_THE_SETTING}; run `git fetch --unshallow`")
    (older := tmp_path / "older").mkdir()
    subprocess.run(["tar", "-x", "-C", older], input=archive.stdout, check=True)

    world = make_world()
    with site() as database, site() as outside:

        def probe(job):
            return f"curl -sSf {database.address}/{job} && ! curl -s {outside.address}"

        commands = {"setup": probe("setup"), "gates": probe("gates")}
        world.configure(network_allow=database.address, gates_queue=queue, **commands)
        world.executor(queue=queue)
        old = workers.start(queue, env={"PYTHONPATH": str(older)})
        script = f"{probe('work')} && touch c; curl -s --noproxy '' {outside.address}"
        with world.watching():
            task = world.task("Far", script, network="restricted")
            wait_for(lambda: "is it the same version?" in (task["why"] or ""), lambda: task.text)
            assert database.seen == []
            old.terminate()
            workers.start(queue)
            world.wait(task, status="review", attempt="1")
        assert set(database.lines) == {"GET /setup", "GET /work", "GET /gates"}
        assert outside.seen == []
        assert f'- "{outside.address}"' in world.report(task).text
