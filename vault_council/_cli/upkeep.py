"""Looking after the local state."""

import typer

app = typer.Typer()
