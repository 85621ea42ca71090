"""Loads the files that ship with the package: adapters, templates and dashboards."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Literal

from vault_kit import inert
from vault_kit.links import title_of, wikilink

if TYPE_CHECKING:
    from jinja2 import Environment

# After a bracket, it keeps a chair's words from being a link. A model must not copy it into code.
LINK_BREAK = "\N{WORD JOINER}"


def resources(folder: Literal["adapters", "dataview", "templates"]) -> Traversable:
    """Returns one of the package's data folders."""
    return files(f"vault_council._{folder}")


def render(name: str, /, **values: object) -> str:
    """Renders the template `NAME.jinja` with these values."""
    text = _environment().get_template(f"{name}.jinja").render(values)
    is_for_a_model = name.startswith("prompts/") and LINK_BREAK in text
    return re.sub(rf"(?<=[\[\]]){LINK_BREAK}", "", text) if is_for_a_model else text


def compile_templates(*names: str) -> None:
    """Compiles templates ahead of time, so that the first task does not wait for that."""
    for name in names:
        _environment().get_template(f"{name}.jinja")


@cache
def _environment() -> "Environment":
    # `status` must not pay for this import.
    from jinja2 import DictLoader, Environment, StrictUndefined

    environment = Environment(
        # All are read now, or after an upgrade a running daemon would load the new version's.
        loader=DictLoader(dict(_template_sources(resources("templates")))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        line=inert.line, block=inert.block, quote=inert.quote, code=inert.code, link=wikilink
    )
    environment.filters.update(source_link=_source_link, moment=_moment, words=_words)
    environment.filters.update(with_links=inert.with_links, live_links=_live_links)
    environment.filters.update(titled_link=_titled_link)
    return environment


def _template_sources(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yields the name and the text of each template in the folder and below it."""
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _template_sources(entry, f"{prefix}{entry.name}/")
        elif entry.name.endswith(".jinja"):
            yield prefix + entry.name, entry.read_text("utf-8")


def link_label(text: str) -> str:
    """Returns the text made inert, without what would end a link or start code inside it."""
    return inert.line(re.sub(r"[\[\]|`]", " ", text))


def _titled_link(path: str, title: str) -> str:
    """Returns a wikilink that shows the title, if there is one besides the note's name."""
    return wikilink(path, None if title in ("", title_of(path)) else link_label(title))


def _source_link(source: str) -> str:
    """Returns a wikilink to a note, or to a heading or block in it if the source names one."""
    path, has_part, part = source.partition(".md#")
    return f"[[{path}#{inert.line(part)}]]" if has_part else wikilink(source)


def _live_links(text: str) -> str:
    """Makes the wikilinks work in inert text that the person wrote."""
    return inert.restore_links(text, lambda link: True)


def _moment(seconds: float) -> str:
    """Formats a Unix time as a local date and time."""
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


def _words(text: str) -> str:
    """Keeps only the words, because Mermaid interprets quotes, brackets and entities in a label."""
    return " ".join(re.findall(r"[\w.,-]+", text))
