"""Tells the time, waits, and starts threads, all through one object that a simulation replaces."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

__all__ = [
    "Clock",
    "call_later",
    "monotonic",
    "new_event",
    "now",
    "sleep",
    "start_thread",
    "thread_time",
    "using",
]


class Clock:
    """The system's clocks and threads. Each method is described at the function of its name."""

    def now(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def thread_time(self) -> float:
        return time.thread_time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def new_event(self) -> threading.Event:
        return threading.Event()

    def start_thread(self, work: Callable[[], object]) -> None:
        threading.Thread(target=work, daemon=True).start()

    def call_later(self, seconds: float, work: Callable[[], object]) -> threading.Timer:
        timer = threading.Timer(seconds, work)
        timer.start()
        return timer


_clock = Clock()


@contextmanager
def using(clock: Clock) -> Iterator[None]:
    """Makes the whole process use this clock during the block."""
    global _clock
    before, _clock = _clock, clock
    try:
        yield
    finally:
        _clock = before


def now() -> float:
    """Returns the seconds since 1970, by a clock that can be set."""
    return _clock.now()


def monotonic() -> float:
    """Returns seconds by a clock that never goes back, and may stop while a laptop sleeps."""
    return _clock.monotonic()


def thread_time() -> float:
    """Returns the processor time that this thread has used, in seconds."""
    return _clock.thread_time()


def sleep(seconds: float) -> None:
    """Blocks this thread for that long."""
    _clock.sleep(seconds)


def new_event() -> threading.Event:
    """Returns an event whose `wait` is timed by this clock."""
    return _clock.new_event()


def start_thread(work: Callable[[], object]) -> None:
    """Runs the work on a new thread, which does not keep the process from ending."""
    _clock.start_thread(work)


def call_later(seconds: float, work: Callable[[], object]) -> threading.Timer:
    """Runs the work on a new thread after a delay. The process waits for it, unless cancelled."""
    return _clock.call_later(seconds, work)
