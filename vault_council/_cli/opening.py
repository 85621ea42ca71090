"""Taking over a task."""

import typer

app = typer.Typer()
