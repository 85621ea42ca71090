"""Puts this process in another time zone."""

import os
import time
from contextlib import contextmanager
from unittest.mock import patch

import pytest


@contextmanager
def in_zone(name):
    if not hasattr(time, "tzset"):
        pytest.skip("a process on Windows cannot change its time zone")
    try:
        with patch.dict(os.environ, TZ=name):
            time.tzset()
            yield
    finally:
        time.tzset()
