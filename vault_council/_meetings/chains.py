"""Loads chains.

A chain is a meeting's procedure, written as a note. A chain in the vault overrides the built-in one
of the same name.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict

from vault_council._errors import CouncilError
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings.rules.replies import KINDS
from vault_council._notes import fields as f
from vault_council._notes.catalog import is_inside
from vault_council._notes.kinds import Properties
from vault_council._notes.meeting_kinds import ChainNote, Meeting, Terms
from vault_council._resources import resources
from vault_kit.body import Body
from vault_kit.index import Index
from vault_kit.links import fold, title_of
from vault_kit.note import digest, parse
from vault_kit.properties import NoteError

FOLDER = "Chains"  # in the council folder
_SETTINGS = re.compile(r"\s*```ya?ml[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


def _known(reply: str) -> str:
    if reply not in KINDS:
        raise ValueError(f"use one of {', '.join(KINDS)}")
    return reply


class Stage(Properties):
    """One stage of a chain: who speaks, what they see, and what kind of reply they give."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = ""
    prompt: str = ""
    who: Annotated[Literal["all", "chair", "others"], f.AsWord] = "all"
    reply: Annotated[f.Word, AfterValidator(_known)] = "text"
    sees: f.Words = ()  # the stages whose replies the speakers are shown
    again: f.Word = ""  # the stage to go back to, unless all agree
    makes: Annotated[Literal["", "result", "plan"], f.AsWord] = ""


@dataclass(frozen=True)
class Chain:
    """A meeting's procedure: its settings and its stages."""

    name: str
    note: ChainNote
    stages: tuple[Stage, ...]

    def for_meeting(self, meeting: Meeting) -> "Chain":
        """Returns the chain with the meeting's own settings applied. Privacy can only tighten."""
        given = meeting.model_fields_set & Terms.model_fields.keys()
        changes = {name: getattr(meeting, name) for name in given}
        changes["privacy"] = f.strictest(self.note.privacy, meeting.privacy)
        return replace(self, note=self.note.model_copy(update=changes))


def built_in() -> dict[str, str]:
    """Returns the text of each built-in chain, by name."""
    files = (resources("templates") / "chains").iterdir()
    return {title_of(file.name): file.read_text("utf-8") for file in sorted(files, key=str)}


def names(index: Index, council: str) -> list[str]:
    """Returns the names of the built-in chains and of those in the vault."""
    own = (fold(title_of(path)) for path in index.entries if is_inside(path, f"{council}/{FOLDER}"))
    return sorted({*built_in(), *own})


def own_names(index: Index, council: str) -> set[str]:
    """Returns the names of the chains that the person has written or edited."""
    shipped = built_in()
    paths = (path for path in index.entries if is_inside(path, f"{council}/{FOLDER}"))
    named = ((fold(title_of(path)), index.entries[path].digest) for path in paths)
    return {name for name, found in named if name not in shipped or found != digest(shipped[name])}


def built_in_chain(name: str) -> Chain:
    """Returns the built-in chain with this name."""
    note = parse(built_in()[name])
    return _chain(name, note.properties, Body(note.body).without_comments())


def find(index: Index, privacy_filter: PrivacyFilter, name: str) -> Chain:
    """Returns the named chain. One with no stages takes those of the chain it is `based_on`."""
    chain = _named(index, privacy_filter, name)
    if chain.note.based_on and not chain.stages:
        base = _named(index, privacy_filter, chain.note.based_on)
        own = {field: getattr(chain.note, field) for field in chain.note.model_fields_set}
        own["privacy"] = f.strictest(base.note.privacy, chain.note.privacy)
        chain = Chain(chain.name, base.note.model_copy(update=own), base.stages)
    if not chain.stages:
        raise CouncilError(f"The chain {chain.name} has no stage. Each begins with a ## heading.")
    return chain


def _named(index: Index, privacy_filter: PrivacyFilter, name: str) -> Chain:
    """Loads a chain from the vault, or else the built-in one."""
    council = privacy_filter.council_folder
    for spelling in (name.rpartition("/")[2], "-".join(fold(name).split())):
        if path := index.links.resolve(f"/{council}/{FOLDER}/{spelling}"):
            if (released := privacy_filter.release(path)) is None:
                raise CouncilError(f"The chain {path} cannot be read.")
            return _chain(title_of(path), index.entries[path].properties, released.body.text)
        if spelling in built_in():
            return built_in_chain(spelling)
    known = ", ".join(names(index, council))
    raise CouncilError(f"There is no procedure {name}. Use one of {known}.")


def _chain(name: str, properties: Mapping[str, object], text: str) -> Chain:
    """Parses and validates a chain's note."""
    note, problem = ChainNote.read(properties)
    try:
        if problem or not note:
            raise ValueError(problem)
        stages = tuple(_stage(title, rest) for title, rest in _sections(Body(text)))
        _check_order(stages)
    except ValueError as error:
        raise CouncilError(f"The chain {name} cannot be used: {error}.") from None
    return Chain(name, note, stages)


def _sections(body: Body) -> Iterator[tuple[str, str]]:
    """Yields the name and the text of each `##` section."""
    starts = [n for n, line in enumerate(body.lines) if line[:3] == "## " and not body.is_code(n)]
    for start, end in zip(starts, [*starts[1:], len(body.lines)], strict=False):
        yield f.word(body.lines[start][3:]), body.text_of(range(start + 1, end))


def _stage(name: str, text: str) -> Stage:
    """Parses a stage: an optional yaml block of settings, followed by its prompt."""
    block = _SETTINGS.match(text)
    try:
        settings = parse(f"---\n{block[1]}---\n").properties if block else {}
    except NoteError as error:
        raise ValueError(f"in the yaml block of the stage {name}, {error}") from None
    prompt = text[block.end() if block else 0 :].strip()
    stage, problem = Stage.read({**settings, "name": name, "prompt": prompt})
    if problem or not stage:
        raise ValueError(f"in the stage {name}, {problem}")
    return stage


def _check_order(stages: tuple[Stage, ...]) -> None:
    """Raises ValueError unless the stages have unique names and refer to each other validly."""
    known = [stage.name for stage in stages]
    for position, stage in enumerate(stages):
        if stage.name in known[:position]:
            raise ValueError(f"two stages are called {stage.name}")
        if unknown := [each for each in stage.sees if each not in known]:
            raise ValueError(f"the stage {stage.name} sees {unknown[0]}, which is no stage")
        if stage.again and stage.again not in known[: position + 1]:
            raise ValueError(f"the stage {stage.name} cannot go back to {stage.again}")
        if stage.again and stage.reply not in ("verdict", "grades", "review"):
            raise ValueError(f"to go back, the stage {stage.name} needs a reply that is a vote")
