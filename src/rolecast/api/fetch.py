"""``rolecast.fetch``."""

from pathlib import Path

from rolecast.errors import InputError, RolecastError
from rolecast.inventory.catalog import CATALOG, get_resource_directory
from rolecast.inventory.download import download_resource
from rolecast.utils.progress import log


def fetch(name: str, *, output: str | Path | None = None) -> Path:
    """Download an inventory or a training corpus.

    Args:
        name: ``propbank-3.4``, ``propbank-3.1``, ``framenet-1.7`` or ``ewt``.
        output: A new or empty directory. By default the resource is downloaded once to Rolecast's cache, and an
            inventory can then be loaded by ``name``.

    Returns:
        The directory that contains the resource.
    """
    if name not in CATALOG:
        choices = "".join(f"\n  {choice:<14}{resource.description}" for choice, resource in CATALOG.items())
        raise RolecastError(f"Unknown resource {name!r}. Choose from:{choices}")
    resource = CATALOG[name]
    directory = get_resource_directory(name) if output is None else Path(output).resolve()
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        download_resource(resource, directory)
    elif output is not None:
        raise InputError(output, None, "it exists and is not an empty directory", "Pass a new directory as --output.")
    log.info("%s. Credit: %s.", resource.description, resource.credit)
    return directory
