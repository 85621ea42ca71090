"""Makes seeds run faster, by remembering answers that stay the same throughout a seed."""

import os
import sys
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import PurePath
from types import SimpleNamespace
from unittest.mock import patch

from vault_council._daemon import loop  # noqa: F401  (so that all it uses is loaded)
from vault_council._executors.manifest import broken_manifests, manifests
from vault_council._git.rules.scope import matcher
from vault_council._notes.allowed_settings import load_allowed
from vault_council._reporting.generated_notes import Views
from vault_council._state.home import council_home
from vault_kit import body, inert
from vault_kit.note import digest
from vault_kit.properties import plain_properties

_MEMORY = 4096
_joined = lru_cache(_MEMORY)(PurePath.__truediv__)

current = SimpleNamespace(world=None)


@contextmanager
def installed():
    with ExitStack() as stack:
        for real, quick in _quick_versions():
            stack.enter_context(replaced(real, quick))
        stack.enter_context(patch.object(Views, "refresh", _in_some_seeds(Views.refresh)))
        stack.enter_context(patch.object(PurePath, "__truediv__", _joined))
        yield


@contextmanager
def replaced(real, other):
    """Replaces a function under every name by which the product has imported it."""
    modules = [each for name, each in sys.modules.items() if name.startswith("vault_")]
    places = [(m, name) for m in modules for name, value in vars(m).items() if value is real]
    assert places, f"the product no longer uses {real}"
    with ExitStack() as stack:
        for module, name in places:
            stack.enter_context(patch.object(module, name, other))
        yield


def _quick_versions():
    matchers, homes = lru_cache(matcher), lru_cache(_home_of)
    yield matcher, lambda globs: matchers(tuple(globs))
    yield council_home, lambda: homes(os.environ["COUNCIL_HOME"])
    yield load_allowed, lambda home: current.world.allowed
    parser = SimpleNamespace(parse=lru_cache(_MEMORY)(body._parser().parse))
    yield body._parser, lambda: parser
    pure = plain_properties, inert.line, inert.block, digest
    for real in (manifests, broken_manifests, *pure):
        yield real, lru_cache(_MEMORY)(real)


def _home_of(chosen):
    return council_home()


def _in_some_seeds(refresh):
    """Views are slow to draw."""
    return lambda *args: refresh(*args) if current.world.has("views", 0.1) else None
