"""The files that ship with the package: adapters, templates and dashboards."""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Literal

from vault_kit import _inert as inert
from vault_kit._links import wikilink

if TYPE_CHECKING:
    from jinja2 import Template


def resources(folder: Literal["adapters", "dataview", "templates"]) -> Traversable:
    return files(f"vault_council._{folder}")


@cache
def template(name: str) -> "Template":
    from jinja2 import Environment, StrictUndefined  # slow to import, and `status` needs none

    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters.update(line=inert.line, quote=inert.quote, code=inert.code, link=wikilink)
    return environment.from_string((resources("templates") / f"{name}.jinja").read_text("utf-8"))


def render(name: str, /, **values: object) -> str:
    return template(name).render(values)
