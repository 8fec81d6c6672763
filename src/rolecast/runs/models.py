"""The model files in a run's ``models/``, for ``label --model RUN`` and ``transfer --using RUN``."""

import shutil
from enum import StrEnum
from pathlib import Path

from rolecast.utils.files import stage_output


class ModelName(StrEnum):
    """The values are file names."""

    ALIGNER = "aligner"
    LEMMA_STATISTICS = "usage"
    GLOBAL_MODEL = "global"
    LABELLER = "labeller"


ModelPaths = dict[ModelName, Path]
"""A model that has not been trained has no entry."""


def find_models(directory: Path) -> ModelPaths:
    """Return the absolute paths of the models that exist in ``directory``."""
    return {name: path for name in ModelName if (path := directory.resolve() / name).exists()}


def replace_models(directory: Path, models: ModelPaths) -> None:
    """Copy ``models`` into ``directory``, and delete any other models there."""
    for name in ModelName:
        if name in models:
            copy_model(models[name], directory / name)
        else:
            (directory / name).unlink(missing_ok=True)


def copy_model(source: Path, destination: Path) -> None:
    """Copy the file ``source`` to ``destination`` atomically, unless they are the same file."""
    if source.resolve() != destination.resolve():
        with stage_output(destination) as temporary_path:
            shutil.copyfile(source, temporary_path)
