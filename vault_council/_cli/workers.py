"""Serving a queue."""

import typer

app = typer.Typer()
