"""Runs seeds: `python -m tests.simulation [--seeds N] [--first N]`, or `--seed N` for a trace."""

import argparse
import gc
import sys
import time
from collections import Counter

from tests.simulation import shortcuts
from tests.simulation.world import simulate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="how many to run")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, help="replay this one, and print its trace")
    options = parser.parse_args()
    with shortcuts.installed():
        gc.freeze()
        gc.set_threshold(50_000)
        if options.seed is None:
            return run_many(range(options.first, options.first + options.seeds))
        print(outcome := simulate(options.seed))
        return bool(outcome.failure)


def run_many(seeds):
    happened, failed, ran = Counter(), [], 0
    try:
        for outcome in map(simulate, seeds):
            happened += outcome.happened
            ran += 1
            if outcome.failure:
                failed.append(outcome)
                print(f"Seed {outcome.seed}: {outcome.failure.splitlines()[0][:200]}", flush=True)
            if not ran % 500:
                print(f"{ran} seeds, {len(failed)} failed", flush=True)
    except KeyboardInterrupt:
        print("Interrupted.")
    for what, times in sorted(happened.items()):
        print(f"{times:9,}  {what}")
    if failed:
        print("\nThe shortest failure:", min(failed, key=lambda each: len(each.trace)), sep="\n")
    print(f"{ran:,} seeds, {len(failed)} failed, {time.process_time():.0f} CPU-seconds")
    return bool(failed) or ran < len(seeds)


if __name__ == "__main__":
    sys.exit(main())
