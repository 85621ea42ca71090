"""A virtual clock, and the daemon's threads as greenlets that take turns as the seed says."""

import heapq
from concurrent.futures import Executor, Future
from itertools import count

from greenlet import getcurrent, greenlet

EPOCH = 1_800_000_000.0
_INSTANT = 0.0005  # every effect takes this long, so no two share a time
_LONGEST_DOZE = 20


class Crash(BaseException):
    """The daemon is dead. Like `kill -9`, it lets no `finally` have any further effect."""


class Thread(greenlet):
    until = 0.0
    event = None
    decided = 0.0  # its work was chosen from facts no older than this

    def is_ready(self, elapsed):
        return self.until <= elapsed or (self.event and self.event.is_set())


class Scheduler:
    def __init__(self, random):
        self.random = random
        self.elapsed = 0.0
        self.offset = EPOCH  # of the wall clock, which can jump
        self.threads = []
        self.round_began = 0.0
        self.dead = False
        self.on_effect = self.on_pause = lambda: None
        self.wake_at = lambda: None
        self._hub = getcurrent()
        self._events = []
        self._order = count()

    def time(self):
        return self.offset + self.elapsed

    def tick(self):
        self.elapsed += _INSTANT
        return self.time()

    def after(self, seconds, event):
        heapq.heappush(self._events, (self.elapsed + seconds, next(self._order), event))

    def spawn(self, work):
        self.threads.append(thread := Thread(work, self._hub))
        thread.decided = self.round_began

    @property
    def decided(self):
        return getcurrent().decided

    @property
    def in_daemon(self):
        return getcurrent() is not self._hub

    def effect(self):
        """Comes before each change that the daemon makes to the world."""
        if not self.dead:
            self.tick()
            self.on_effect()
        if self.dead:
            raise Crash

    def pause(self):
        """Comes where real time would pass, so that anything else may happen meanwhile."""
        if self.dead:
            raise Crash
        self.on_pause()

    def sleep(self, seconds, event=None):
        if self.dead:
            raise Crash
        thread = getcurrent()
        thread.until, thread.event = self.elapsed + max(seconds, _INSTANT), event
        self._hub.switch()
        thread.event = None

    def doze(self, seconds, event):
        """Polls that could find nothing new are skipped."""
        others = [
            self.elapsed if each.is_ready(self.elapsed) else each.until
            for each in self.threads
            if each is not getcurrent()
        ]
        due = [each[0] for each in self._events[:1]]
        wake = [at - self.offset for at in [self.wake_at()] if at]
        until = min([self.elapsed + _LONGEST_DOZE, *others, *due, *wake])
        self.sleep(seconds and max(seconds, until - self.elapsed), event)

    def run(self, until):
        while not until():
            ready = [each for each in self.threads if each.is_ready(self.elapsed)]
            if self._events and self._events[0][0] <= self.elapsed:
                heapq.heappop(self._events)[2]()
            elif ready:
                self._resume(self.random.choice(ready))
            else:
                waits = [each.until for each in self.threads]
                self.elapsed = min(waits + [each[0] for each in self._events[:1]])

    def run_threads_alone(self, seconds):
        postponed, self._events, until = self._events, [], self.elapsed + seconds
        self.after(seconds, lambda: None)
        self.run(lambda: self.elapsed >= until)
        self._events = sorted(self._events + postponed)

    def kill(self):
        self.dead = True
        while self.threads:
            try:
                self.threads.pop().throw(Crash)
            except Crash:
                continue
        self.dead = False

    def _resume(self, thread):
        try:
            thread.switch()
        except Crash:
            self.kill()
        if thread.dead and thread in self.threads:
            self.threads.remove(thread)


class Event:
    """As `threading.Event`."""

    def __init__(self, scheduler):
        self._scheduler = scheduler
        self._set = False

    def is_set(self):
        return self._set

    def set(self):
        self._set = True

    def clear(self):
        self._set = False

    def wait(self, timeout):
        if not self._set:
            self._scheduler.doze(timeout, self)
        return self._set


class Pool(Executor):
    def __init__(self, scheduler):
        self._scheduler = scheduler

    def submit(self, work, *args):
        future = Future()

        def run():
            try:
                future.set_result(work(*args))
            except Exception as error:
                future.set_exception(error)

        self._scheduler.spawn(run)
        return future
