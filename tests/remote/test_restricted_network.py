"""`network: restricted` on a worker. The outside world is a server on loopback."""

import pytest

from tests.support.release import source_of_release
from tests.support.servers import site
from tests.support.world import wait_for

pytestmark = pytest.mark.long


def test_a_released_worker_declines_the_job_and_a_current_one_restricts_it(
    make_world, queue, workers
):
    older, world = source_of_release(), make_world()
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
