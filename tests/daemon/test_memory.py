"""The daemon runs Python's cycle collector rarely, so a reference cycle for each job is a leak."""

import gc
from types import FunctionType

from vault_council._daemon.loop import serve


def test_tasks_leave_none_of_our_closures_in_a_reference_cycle(world):
    world.executor(env=["TOKEN=a-secret-to-mask"])
    world.configure(gates="true")
    task, closures = world.task("Any", "touch c"), set()

    def look_for_cycles(snapshot, plan):
        if plan.settled:
            gc.collect()
            functions = (each for each in gc.garbage if isinstance(each, FunctionType))
            closures.update(f"{each.__module__}.{each.__qualname__}" for each in functions)

    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)  # which puts whatever the collector finds into `gc.garbage`
    try:
        serve(world.home, look_for_cycles, until_settled=True)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert task["status"] == "review"
    assert not [name for name in closures if name.startswith("vault_") and "<locals>" in name]
