"""Locating and loading an inventory."""

import re
from pathlib import Path, PurePosixPath

from lxml import etree

from rolecast.errors import InputError, RolecastError
from rolecast.inventory.archives import read_members
from rolecast.inventory.catalog import CATALOG, INVENTORY_FILE_NAME, get_resource_directory
from rolecast.inventory.frame_files import parse_frame, parse_rolesets
from rolecast.inventory.senses import Inventory, Sense
from rolecast.utils.files import get_uncompressed_name, read_chunks
from rolecast.utils.progress import log

_ANNOTATION_DIRECTORIES = {"lu", "fulltext"}
"""These contain nearly all of a FrameNet release's bytes, and no frames."""


def load_inventory(source: str | Path) -> Inventory:
    """Return a PropBank or FrameNet inventory.

    Args:
        source: A directory or an archive of frame files, a saved ``.json`` file, or the name of a fetched resource,
            such as ``propbank-3.1``.
    """
    path = Path(source)
    resource = CATALOG.get(str(source))
    if resource and resource.inventory_version and not path.exists():
        path = get_resource_directory(str(source))
        if not path.exists():
            raise RolecastError(f"{source} has not been downloaded. Run: rolecast fetch {source}")
    if not path.exists():
        names = ", ".join(name for name, entry in CATALOG.items() if entry.inventory_version)
        remedy = f"Pass a directory or an archive of frame files, or one of {names}."
        raise InputError(path, None, "no such inventory", remedy)
    if (path / INVENTORY_FILE_NAME).is_file():
        path /= INVENTORY_FILE_NAME
    if get_uncompressed_name(path).suffix == ".json":
        return Inventory.from_json(b"".join(read_chunks(path)), path)
    return read_frame_files(path)


def read_frame_files(path: Path) -> Inventory:
    """Return the inventory that the XML files in ``path``, a directory or an archive of one release, define."""
    # Published frame files are edited by hand, and one syntax error in thousands of files must not reject a release.
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    entries_by_kind: dict[str, list[tuple[PurePosixPath, Sense]]] = {"propbank": [], "framenet": []}
    version = None
    for member_path, content in read_members(path, _is_inventory_file):
        if version_match := re.search(rb"(?:Release |PropBank Frame v)(\d+\.\d+)", content[:200]):
            version = version_match[1].decode()
        if member_path.suffix != ".xml" or not re.search(rb"<frame(set)?[\s>]", content[:2000]):
            continue
        root = etree.fromstring(content, parser)
        for error in list(parser.error_log)[:1]:
            message = error.message.strip()
            log.warning("%s:%d: %s. The rest of the file is used.", path / member_path, error.line, message)
        if root.tag == "frameset":
            entries_by_kind["propbank"] += [(member_path, sense) for sense in parse_rolesets(root, member_path.name)]
        elif etree.QName(root).localname == "frame":
            entries_by_kind["framenet"].append((member_path, parse_frame(root)))
    kinds = [kind for kind, entries in entries_by_kind.items() if entries]
    if len(kinds) != 1:
        contents = "both PropBank and FrameNet" if kinds else "no PropBank or FrameNet"
        remedy = "Pass the directory or archive of one release."
        raise InputError(path, None, f"it contains {contents} frame files", remedy)
    if version is None and (name_match := re.search(r"\d+(\.\d+)+", path.resolve().name)):
        version = name_match[0]
    # Archive order is arbitrary. A verb roleset must precede a noun roleset of the same name.
    entries = sorted(entries_by_kind[kinds[0]], key=lambda entry: (entry[0].name.endswith("-n.xml"), entry[0].name))
    return Inventory(kinds[0], version, (sense for _, sense in entries))


def _is_inventory_file(path: PurePosixPath) -> bool:
    """Return whether ``path`` may define senses or state the release version."""
    return (path.suffix == ".xml" or path.name == "README.txt") and path.parent.name not in _ANNOTATION_DIRECTORIES
