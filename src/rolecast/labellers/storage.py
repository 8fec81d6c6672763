"""The labeller file: a model file whose header is a ``ModelInfo``."""

from pathlib import Path

from rolecast.labellers.labeller import ModelInfo
from rolecast.utils.model_files import Arrays, ModelFormat, read_header, read_model, write_model

FORMAT_VERSION = 2
"""Weights are indexed by feature hash, so any change to the features requires a new version.

Version 2 added the neural labeller's adapters and inventory tables. Feature labellers are the same in both.
"""
PATH_REMEDY = "Pass a file written by `rolecast train`, a run directory, or en."
_FORMAT = ModelFormat("labeller", FORMAT_VERSION, PATH_REMEDY)


def write_labeller_file(path: Path, info: ModelInfo, arrays: Arrays, *, compressed: bool) -> None:
    """Write the header ``info`` and the weight ``arrays`` to ``path``, deflated if ``compressed``."""
    write_model(path, info, _FORMAT._replace(compressed=compressed), **arrays)


def read_labeller_file(path: Path) -> tuple[ModelInfo, Arrays]:
    """Return the header and the weight arrays of the labeller at ``path``."""
    return read_model(path, ModelInfo, _FORMAT)


def read_labeller_info(path: Path) -> ModelInfo:
    """Return the header of the labeller at ``path``, without loading its weights."""
    return read_header(path, ModelInfo, _FORMAT)
