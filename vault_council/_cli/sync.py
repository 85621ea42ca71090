"""Moving a project between machines."""

import typer

app = typer.Typer()
