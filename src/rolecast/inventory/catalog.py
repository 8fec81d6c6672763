"""The resources that ``rolecast fetch`` can download, and their cache directories."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rolecast.inventory.ewt import build_span_files
from rolecast.utils.files import PathLike, get_cache_directory

INVENTORY_FILE_NAME = "inventory.json"


class RemoteFile(NamedTuple):
    """A file or an archive to download."""

    url: str
    sha256: str | None = None
    """None if no checksum is published. GitHub generates its archives on demand, so their bytes may change."""
    member_pattern: str | None = None
    """For an archive, a regular expression for the paths to extract, relative to its top-level directory."""


class Resource(NamedTuple):
    """An inventory or a corpus, built from one or more remote files."""

    description: str
    credit: str
    files: tuple[RemoteFile, ...]
    inventory_version: str | None = None
    """None if the resource contains no inventory."""
    postprocess: Callable[[Path], None] | None = None
    """Called with the resource's directory after all files are downloaded."""


def _build_propbank_resource(version: str, tag: str) -> Resource:
    url = f"https://github.com/propbank/propbank-frames/archive/refs/tags/{tag}.zip"
    archive = RemoteFile(url, member_pattern=r"frames/[^/]+|LICENSE.*|README.*")
    return Resource(f"PropBank {version} frame files", "the PropBank project, CC BY-SA 4.0", (archive,), version)


_UP_ENGLISH_URL = (
    "https://raw.githubusercontent.com/UniversalPropositions/UP-1.0/"
    "60e2fb824e304c90cbee692aa3adadcf54f5c73f/UP_English-EWT"
)

CATALOG = {
    "propbank-3.4": _build_propbank_resource("3.4", "v3.4.0"),
    "propbank-3.1": _build_propbank_resource("3.1", "v3.1"),
    "framenet-1.7": Resource(
        "FrameNet 1.7: frames, full-text annotation and lexical units",
        "the FrameNet project at ICSI, CC BY 3.0; the copy that NLTK distributes",
        (
            RemoteFile(
                "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/framenet_v17.zip",
                "22f6aad6fb799ba4dbed0440714e1118442ad7d7345351de37428581284f471c",
                member_pattern=".+",
            ),
        ),
        "1.7",
    ),
    "ewt": Resource(
        "English Web Treebank with PropBank roles, as heads and as spans: train and dev",
        "PropBank and UD English EWT, CC BY-SA 4.0; heads by Universal Propositions 1.0, CDLA-Sharing-1.0",
        (
            RemoteFile(f"{_UP_ENGLISH_URL}/en_ewt-up-train.conllu"),
            RemoteFile(f"{_UP_ENGLISH_URL}/en_ewt-up-dev.conllu"),
            RemoteFile(
                "https://github.com/propbank/propbank-release/archive/64af823057ba94204e0e588146a1baacfacd9abc.zip",
                member_pattern=r"data/google/ewt/.+\.gold_skel",
            ),
        ),
        postprocess=build_span_files,
    ),
}


def get_resource_directory(name: str) -> Path:
    """Return the cache directory of the resource ``name``, which may not exist yet."""
    return get_cache_directory() / "data" / name


def find_credit(source: PathLike) -> str | None:
    """Return the credit and licence of ``source``: a resource's name, or a path in one. Return None for any other."""
    path = Path(source)
    for name, resource in CATALOG.items():
        is_named = str(source) == name and not path.exists()
        if is_named or path.resolve().is_relative_to(get_resource_directory(name).resolve()):
            return resource.credit
    return None
