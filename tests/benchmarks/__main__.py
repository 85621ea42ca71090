"""Measures each row of docs/performance.md beside its baseline. Linux only."""

import argparse
import compileall
import os
import platform
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.benchmarks import commands, dispatch, throughput, vault_size, workspaces
from tests.benchmarks.harness import Stage, run

PATIENCE = 900  # seconds, for one group of rows
GROUPS = {  # `status` comes before the rows that fill its vault with other notes
    "start": commands.start,
    "mcp": commands.mcp,
    "dispatch": dispatch.small,
    "signed-in": dispatch.signed_in,
    "network": dispatch.network,
    "knowledge": dispatch.knowledge,
    "noise": dispatch.noise,
    "queue": throughput.queue,
    "tasks": throughput.trivial_tasks,
    "workspace": workspaces.next_task,
    "status": commands.beside_backlog,
    "index": vault_size.index,
    "large": dispatch.large,
    "idle": vault_size.idle,
}


def isolate(folder):
    """Nothing that is measured sees the real home folder, or any token."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    os.environ.clear()
    os.environ |= kept | {"HOME": f"{folder}/home", "COUNCIL_HOME": f"{folder}/home/state"}
    (folder / "home").mkdir()
    (folder / "home/.gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
    for package in ("vault_council", "vault_kit"):  # as installing does
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)


def machine():
    model = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0]
    versions = f"Python {platform.python_version()}, {run('git', '--version').strip()}"
    processor = model.partition(":")[2].strip() or platform.machine()
    return f"{os.cpu_count()} cores of {processor}, {versions}"


def give_up(*_):
    raise TimeoutError(f"not done after {PATIENCE} s")


def measure(name, stage):
    began = time.monotonic()
    signal.alarm(PATIENCE)
    try:
        for row in GROUPS[name](stage):
            print(f"| {' | '.join(row.cells())} |", flush=True)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest's `skip`, for want of npm, is no Exception
        traceback.print_exc()
        print(f"| `{name}` failed with {type(error).__name__} | | | | |", flush=True)
        return False
    finally:
        signal.alarm(0)
        stage.stop_jobs()
        print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
    return True


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(GROUPS)}; else all")
    parser.add_argument("--scale", type=float, default=1, help="0.1 makes each size a tenth")
    options = parser.parse_args()
    if unknown := set(options.rows) - GROUPS.keys():
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(GROUPS)}")
    signal.signal(signal.SIGALRM, give_up)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        isolate(Path(folder))
        print(f"Measured on {machine()}. The load was {os.getloadavg()[0]:.1f} at the start.\n")
        print("| Work | vault-council | Baseline | Ratio | Target |\n|---|--:|--:|--:|---|")
        stage = Stage(Path(folder), options.scale)
        done = [measure(name, stage) for name in GROUPS if name in (options.rows or GROUPS)]
    sys.exit(not all(done))


main()
