from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import Scheduler, Workers


def run_command(
    run: Annotated[Path, Argument(help="A run with review decisions. It is updated in place.")],
    undo: Annotated[bool, Option("--undo", help="Restore the transfer's labels and labeller.")] = False,
    epochs: Annotated[
        int | None, Option(min=1, help="The epoch count of a neural labeller.", show_default="by size")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn from a run's review decisions, and relabel what is undecided."""
    from rolecast.api.retrain import retrain

    retrain(run, undo=undo, epochs=epochs, workers=workers, scheduler=scheduler)
