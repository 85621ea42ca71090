"""How each parser's time and memory grow with its input, on the input that suits it least.

uv run python -m tests.benchmarks.growth [PARSER…]

Each piece that a parser looks for, and each pair of them, is repeated to fill a text. Those that
grow fastest from 1 to 4 kB are measured again at 25 and 200 kB. Linear growth is 8x.
"""

import gc
import sys
import time
import tracemalloc
import warnings
from itertools import combinations

from tests.fuzz.parsers import PARSERS

SMALL, LARGE, FINALISTS = 25_000, 200_000, 3


def _text(frame, unit, size):
    return frame.replace("…", unit * (size // len(unit)))


def _seconds(check, text, rounds=1):
    def once():
        began = time.process_time()
        check(text)
        return time.process_time() - began

    return max(1e-4, min(once() for _ in range(rounds)))


def _peak(check, text):
    tracemalloc.start()
    check(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def worst(name):
    check, pieces, frames = PARSERS[name]
    units = [*pieces, *(a + b for a, b in combinations(pieces, 2))]

    def excess(shape):  # over linear growth, in seconds
        return _seconds(check, _text(*shape, 4000)) - 4 * _seconds(check, _text(*shape, 1000))

    def growth(shape):
        large = _seconds(check, _text(*shape, LARGE))
        return large / _seconds(check, _text(*shape, SMALL), 2), large, shape

    shapes = sorted(((frame, unit) for frame in frames for unit in units), key=excess)
    shapes = sorted(shapes[-10 * FINALISTS :], key=excess)  # again, since the first was noisy
    ratio, seconds, shape = max(map(growth, shapes[-FINALISTS:]))
    memory = _peak(check, _text(*shape, LARGE)) / _peak(check, _text(*shape, SMALL))
    return ratio, memory, seconds, shape


def main(*names):
    warnings.simplefilter("ignore", FutureWarning)  # of `re`, about a glob that holds `[[`
    gc.disable()  # its pauses are not the parser's
    for name in names or PARSERS:
        ratio, memory, seconds, shape = worst(name)
        print(
            f"{name}: time {ratio:.1f}x, memory {memory:.1f}x, {seconds:.2f} s; {shape}", flush=True
        )
        gc.collect()


if __name__ == "__main__":
    main(*sys.argv[1:])
