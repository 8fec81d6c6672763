"""Metadata recorded during model conversion, so that inference needs neither PyTorch nor transformers."""

from pathlib import Path

import msgspec

METADATA_FILE = "rolecast.json"
METADATA_VERSION = 1
"""Part of the cache directory's name. Increment it if a stored key changes, so that models are converted again."""


class ModelMetadata(msgspec.Struct, frozen=True, kw_only=True):
    """The properties of a converted translation model."""

    format_version: int = METADATA_VERSION
    model_type: str
    max_length: int = msgspec.field(name="positions")
    """The maximum input or output length, in subwords."""
    prefix_tokens: tuple[str, ...] = msgspec.field(name="opening")
    """The special tokens that the tokenizer adds before a sentence."""
    suffix_tokens: tuple[str, ...] = msgspec.field(name="closing")
    """The special tokens that the tokenizer adds after a sentence."""
    unknown_token: str = msgspec.field(name="unknown")
    special_tokens: frozenset[str] = msgspec.field(name="special")
    language_tags: tuple[str, ...] = msgspec.field(name="tags")
    """The tokens that identify a language, such as ``ron_Latn`` or ``>>ron<<``."""
    prompts: dict[str, str]
    """Task prefixes, keyed by language pair, such as ``en-ro``."""
    languages: tuple[str | None, str | None]
    """The source and target language that the tokenizer declares."""


def read_metadata(directory: Path) -> ModelMetadata:
    """Return the metadata of the converted model in ``directory``."""
    return msgspec.json.decode((directory / METADATA_FILE).read_bytes(), type=ModelMetadata)
