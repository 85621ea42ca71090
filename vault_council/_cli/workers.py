"""Serving a queue."""

from typing import Annotated

import typer

from vault_council._cli.common import say
from vault_council._errors import CouncilError

app = typer.Typer()


@app.command()
def worker(
    queue: Annotated[str, typer.Option(help="An executor's `queue`, or a `gates_queue`.")],
    parallel: Annotated[int, typer.Option(min=1, max=32, help="How many jobs at once.")] = 1,
) -> None:
    """Run a queue's jobs on this machine. Needs $TEMPORAL_ADDRESS and $COUNCIL_STORE."""
    from vault_council._app.worker import work

    if not queue.strip():
        raise CouncilError("Give the queue's name, as in --queue gpu.")
    work(queue, parallel, say)
