"""Logging and progress bars, on standard error."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # Every command logs, but a quick one may show nothing, so Rich is imported on use.
    from rich.console import Console

Item = TypeVar("Item")

log = logging.getLogger("rolecast")
"""The package logger. The command line attaches a handler; a library caller configures its own."""


@cache
def get_console() -> "Console":
    """Return the console that log messages and progress bars share."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def show_progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a progress bar while the block runs, if the output is a terminal or a notebook.

    Args:
        description: The text before the bar.
        total: The number of work units, or None if it is unknown.

    Yields:
        A function that advances the bar by a number of units.
    """
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    visible = get_console().is_terminal or get_console().is_jupyter
    with Progress(*columns, console=get_console(), transient=True, disable=not visible, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))


def track_progress(items: Iterable[Item], advance: Callable[[int], None]) -> Iterator[Item]:
    """Yield ``items``, calling ``advance(1)`` for each."""
    for item in items:
        advance(1)
        yield item
