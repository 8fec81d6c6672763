"""Subword tokenization and decoding for a translation model."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer

from rolecast.errors import build_missing_extra_error
from rolecast.translation.metadata import ModelMetadata

TOKENIZER_FILE, SOURCE_SPM_FILE, TARGET_SPM_FILE = "tokenizer.json", "source.spm", "target.spm"
REPLACEMENT_CHARACTER = "\ufffd"
"""Represents the model's unknown token in decoded text."""


class SubwordTokenizer:
    """The tokenizer of the converted model in ``directory``, which ``metadata`` describes."""

    tokenize_source: Callable[[str], list[str]]
    tokenize_target: Callable[[str], list[str]]
    _join_subwords: Callable[[list[str]], str]

    def __init__(self, directory: Path, metadata: ModelMetadata) -> None:
        self._vocabulary = frozenset(json.loads((directory / "shared_vocabulary.json").read_bytes()))
        self._unknown_token = metadata.unknown_token
        self._skipped_tokens = (metadata.special_tokens | set(metadata.language_tags)) - {metadata.unknown_token}
        if (directory / TOKENIZER_FILE).is_file():
            tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
            tokenizer.no_truncation()
            tokenizer.no_padding()
            tokenizer.encode_special_tokens = True  # Treat "</s>" in a sentence as literal text.
            self.tokenize_source = lambda text: tokenizer.encode(text, add_special_tokens=False).tokens
            self.tokenize_target = self.tokenize_source
            self._join_subwords = tokenizer.decoder.decode if tokenizer.decoder else " ".join
            return
        try:
            from sentencepiece import SentencePieceProcessor
        except ImportError:
            raise build_missing_extra_error("Translating", "neural") from None
        source, target = (SentencePieceProcessor(str(directory / name)) for name in (SOURCE_SPM_FILE, TARGET_SPM_FILE))
        self.tokenize_source, self.tokenize_target = source.encode_as_pieces, target.encode_as_pieces
        self._join_subwords = lambda subwords: "".join(subwords).replace("▁", " ")

    def decode_subwords(self, subwords: Sequence[str]) -> str:
        """Return ``subwords`` as one line of text, with :data:`REPLACEMENT_CHARACTER` for each unknown token."""
        text = self._join_subwords([subword for subword in subwords if subword not in self._skipped_tokens])
        return " ".join(text.replace(self._unknown_token, REPLACEMENT_CHARACTER).replace("\0", " ").split())

    def is_in_vocabulary(self, character: str) -> bool:
        """Return whether the model can represent ``character``."""
        subwords = self.tokenize_source(character)
        return all(subword in self._vocabulary and subword != self._unknown_token for subword in subwords)

    @cached_property
    def letters_without_capitals(self) -> list[str]:
        """The lowercase letters in the vocabulary whose capitals are not in it."""
        letters = (
            token for token in self._vocabulary if len(token) == 1 and token.islower() and len(token.upper()) == 1
        )
        return sorted(letter for letter in letters if not self.is_in_vocabulary(letter.upper()))
