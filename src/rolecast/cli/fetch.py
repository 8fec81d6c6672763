from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def run_command(
    name: Annotated[str, Argument(help="propbank-3.4, propbank-3.1, framenet-1.7 or ewt.")],
    output: Annotated[Path | None, Option("--output", "-o", help="A new directory.", show_default="the cache")] = None,
) -> None:
    """Download an inventory or a public training corpus, and print its directory."""
    from rolecast.api.fetch import fetch

    print(fetch(name, output=output))
