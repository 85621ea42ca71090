"""Offers to turn on our CSS snippet, for `init` and `kit`."""

from pathlib import Path
from typing import Annotated

import typer

from vault_council._cli.common import is_interactive, say
from vault_council._errors import CouncilError

SnippetOption = Annotated[
    bool | None,
    typer.Option("--snippet/--no-snippet", help="Turn on our CSS snippet, or do not offer to."),
]

_PURPOSE = "hides our bookkeeping properties, so that a report opens with its headline"


def offer_snippet(vault: Path, wanted: bool | None) -> None:
    """Turns the snippet on if that is wanted. With no flag, it asks on a terminal."""
    from vault_council._install import css_snippet

    if wanted is None and css_snippet.is_off(vault):
        if not is_interactive():
            say(f"Our CSS snippet {_PURPOSE}. To turn it on, run `council kit --snippet`.")
        elif typer.confirm(f"Turn on the CSS snippet that {_PURPOSE}?", default=True):
            try:
                _turn_on(vault)
            except CouncilError as error:  # the rest of the command has worked
                say(str(error))
    elif wanted:
        _turn_on(vault)


def _turn_on(vault: Path) -> None:
    from vault_council._install import css_snippet

    css_snippet.turn_on(vault)
    say("The CSS snippet is turned on. If Obsidian is open, restart it.")
