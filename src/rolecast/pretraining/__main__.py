"""The command that rebuilds a pretrained labeller."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from rolecast.model.options import Device
from rolecast.pretraining.recipes import RECIPES, Builder
from rolecast.utils.workers import open_thread_pool


def rebuild_labeller(
    name: Literal["propbank", "framenet"],
    data_directory: Annotated[Path, typer.Argument(exists=True, help="The public data sets.")],
    work_directory: Annotated[Path, typer.Argument(help="Receives each stage's result, and the labeller.")],
    device: Device = "auto",
    workers: int | None = None,
) -> None:
    """Rebuild a pretrained labeller. After an interruption, the same command resumes."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rolecast").setLevel(logging.INFO)
    work_directory.mkdir(parents=True, exist_ok=True)
    with open_thread_pool(workers) as pool:
        typer.echo(Builder(name, RECIPES[name], data_directory, work_directory, pool, device).build_labeller())


if __name__ == "__main__":
    typer.run(rebuild_labeller)
