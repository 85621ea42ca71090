"""Asks an executor's CLI what it is and whether it can work. No model is called."""

import importlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from vault_council._executors import driver
from vault_council._executors.manifest import Manifest, Questions, manifests
from vault_council._jobs.environment import environment_for
from vault_council._jobs.launching import DETACHED, kill_group, runnable
from vault_council._notes.kinds import Executor

TIMEOUT_SECONDS = 30.0  # for each question
_MAX_ANSWER_BYTES = 10_000_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_VERSION = re.compile(r"\d+(?:\.\d+)+(?:-[\w.]*\w)?")
_VARIABLE = re.compile(r"\$\{(\w+):-([^}]*)\}")


@dataclass(frozen=True)
class Probe:
    installed: bool = False
    path: str = ""
    version: str = ""
    signed_in: bool | None = None  # None: it cannot be known for free
    models: tuple[str, ...] = ()  # empty: it has no list
    efforts: tuple[str, ...] = ()
    mend: str = ""  # the command for the first gap


def probe(executor: Executor) -> Probe:
    manifest = manifests().get(executor.adapter)
    if manifest is None:
        return Probe()
    path = driver.locate(executor) or ""
    found = Probe(driver.unavailable(executor) is None, path, efforts=tuple(manifest.efforts))
    if manifest.module:
        found = replace(found, **importlib.import_module(manifest.module).probe_fields(executor))
    elif path:
        found = _question(found, manifest, executor)
    return replace(found, mend=found.mend or _mend(found, manifest, executor))


def _mend(found: Probe, manifest: Manifest, executor: Executor) -> str:
    if not found.installed and not found.path:
        return f"npm install -g {manifest.package}" if manifest.package else manifest.install
    if found.signed_in is not False or not manifest.login:
        return ""
    # A second account lives in a folder of its own, and the login must go to that one.
    homes = {name for path in manifest.files.state for name, _ in _VARIABLE.findall(path)}
    own = environment_for(executor.env, os.environ)
    return (
        "".join(f"{n}={shlex.quote(own[n])} " for n in sorted(homes & own.keys())) + manifest.login
    )


def _question(found: Probe, manifest: Manifest, executor: Executor) -> Probe:
    questions = manifest.probe
    environment = environment_for(driver.env_settings(executor), os.environ)

    @cache
    def ask(*arguments: str) -> str:
        return _answer([found.path, *arguments], environment) if arguments else ""

    version = _VERSION.search(ask(*questions.version))
    models = _models(questions, ask(*questions.models))
    return replace(
        found,
        version=version[0] if version else "",
        signed_in=_signed_in(manifest, ask(*questions.sign_in), environment),
        models=tuple(models),
        efforts=models.get(executor.model) or found.efforts,
    )


def _signed_in(manifest: Manifest, answer: str, environment: Mapping[str, str]) -> bool | None:
    questions = manifest.probe
    if any(map(environment.get, questions.keys)):
        return True
    if questions.signed_out and questions.signed_out.search(answer):
        return None if _has_own_provider(manifest, environment) else False
    return True if questions.signed_in and questions.signed_in.search(answer) else None


def _has_own_provider(manifest: Manifest, environment: Mapping[str, str]) -> bool:
    pattern = manifest.probe.own_provider
    for setting in manifest.files.settings:
        name = _VARIABLE.sub(lambda found: environment.get(found[1]) or found[2], setting)
        with suppress(OSError, ValueError):
            if pattern and pattern.search(Path(name).expanduser().read_text("utf-8")):
                return True
    return False


def _models(questions: Questions, answer: str) -> dict[str, tuple[str, ...]]:
    """Each model, with the efforts that are listed after its name."""
    parts = questions.model.split(answer)[1:] if questions.model else []
    return {
        name: tuple(questions.effort.findall(about)) if questions.effort else ()
        for name, about in zip(parts[::2], parts[1::2], strict=True)
    }


def _answer(argv: Sequence[str], environment: Mapping[str, str]) -> str:
    """Both streams. They go to a file, since a pipe is held open by any child left behind."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                runnable(argv, environment),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env={**environment, "PWD": folder},
                **DETACHED,
            )
        except (OSError, ValueError):
            return ""
        try:
            child.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            kill_group(child)
            return ""
        output.seek(0)
        return _COLOUR.sub("", output.read(_MAX_ANSWER_BYTES).decode(errors="replace"))
