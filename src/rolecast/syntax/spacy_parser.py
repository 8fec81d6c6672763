"""The spaCy implementation of ``Parser``: runs a pipeline on tokenized text."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace
from spacy.attrs import NORM, ORTH  # type: ignore[import-not-found]
from spacy.language import Language
from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc

from rolecast.model import ROOT, Sentence
from rolecast.model.normalization import normalize_text, unify_cedillas
from rolecast.syntax.attribute_rules import cache_attribute_rules
from rolecast.syntax.batching import batch_sentences
from rolecast.syntax.matrix_ops import install_matrix_ops
from rolecast.syntax.parser import TokenOffsetFinder
from rolecast.syntax.tokenization import Tokenizer
from rolecast.syntax.ud_conversion import DependencyTree, get_ud_converter
from rolecast.syntax.ud_values import to_universal_features, to_universal_tags

_BATCH_SIZE = 64  # Larger batches exceed the CPU cache.
_NO_SPACE_BEFORE = frozenset((".", ",", ")", "]", "n't", "'s", "'m", "'re", "'ve", "'ll", "'d"))
_NO_SPACE_AFTER = frozenset("([")
_SENTENCE_TERMINATORS = frozenset(".?!…。")
_MAX_ANALYZED_WORD_COUNT, _MAX_ANALYZED_WORD_LENGTH = 200, 50  # Sudachi rejects input of over 49,149 bytes.
_STRING_ATTRIBUTES = ("LEMMA", "POS", "TAG", "MORPH", "DEP")


class SpacyParser:
    """Parses with the pipeline ``nlp``, which it modifies for speed. ``find_token_offsets`` wraps its tokenizer."""

    def __init__(self, nlp: Language, find_token_offsets: TokenOffsetFinder) -> None:
        install_matrix_ops(nlp)
        cache_attribute_rules(nlp)
        _index_lemmas(nlp)
        self._nlp, self._tokenizer = nlp, Tokenizer(find_token_offsets)
        self._convert_to_ud = get_ud_converter(nlp.pipe_labels.get("parser", ()))
        # Only a language that has the comma below is also typed with a cedilla in its place. Turkish has only ş.
        self._unifies_cedillas = any("ș" in word for word in nlp.Defaults.stop_words)
        self._get_string: Callable[[int], Any] = lru_cache(1 << 17)(nlp.vocab.strings.__getitem__)
        self._tokenizer_annotates = nlp.make_doc("a").has_annotation("LEMMA")
        # The pipeline was trained on its tokenizer's norms for contractions: "ca" before "n't" is "can".
        self._contraction_norms = {
            (tokens[0][ORTH], tokens[1][ORTH]): [token.get(NORM) for token in tokens]
            for tokens in (getattr(nlp.tokenizer, "rules", None) or {}).values()
            if len(tokens) == 2 and not tokens[0][ORTH].isdigit()
        }

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """See :meth:`Parser.parse`."""
        return [parsed for batch in batch_sentences(sentences, _BATCH_SIZE) for parsed in self._parse_batch(batch)]

    def _parse_batch(self, sentences: list[Sentence]) -> list[Sentence]:
        inputs = [self._build_doc(sentence) for sentence in sentences]
        docs = self._nlp.pipe((doc for doc, _ in inputs), batch_size=_BATCH_SIZE)
        return [
            self._read_doc(sentence, doc, apostrophe_hosts)
            for sentence, doc, (_, apostrophe_hosts) in zip(sentences, docs, inputs, strict=True)
        ]

    def _build_doc(self, sentence: Sentence) -> tuple[Doc, dict[int, int]]:
        """Return a Doc in the pipeline's conventions, and the host of each apostrophe token that was merged for it."""
        words = list(map(normalize_text, sentence.words))
        if self._unifies_cedillas:
            words = list(map(unify_cedillas, words))
        gaps = [end != start for end, start in zip(sentence.ends, sentence.starts[1:], strict=False)] + [False]
        apostrophe_hosts = self._tokenizer.find_apostrophe_hosts(words) if "'" in words else {}
        for apostrophe, host in reversed(apostrophe_hosts.items()):
            first = min(apostrophe, host)
            words[first : first + 2] = [words[first] + words[first + 1]]
            del gaps[first]
        words = self._tokenizer.resplit_contractions(words)
        bigrams = list(pairwise(words))
        # Tokenized text has spaces where the pipeline's training text had none.
        spaces = [
            has_gap
            and next_word not in _NO_SPACE_BEFORE
            and word not in _NO_SPACE_AFTER
            and not (word[-1:] == "'" and word[:-1].isalpha())
            for has_gap, (word, next_word) in zip(gaps, bigrams, strict=False)
        ]
        doc = Doc(self._nlp.vocab, [word or "_" for word in words], [*spaces, False])
        if self._tokenizer_annotates:
            self._copy_tokenizer_annotation(doc)
        # The parser may start a new sentence only after final punctuation.
        sentence_starts: Any = np.array([1, *[0 if word in _SENTENCE_TERMINATORS else -1 for word, _ in bigrams]])
        doc.from_array(["SENT_START"], sentence_starts.view("u8"))
        for index, bigram in enumerate(bigrams):
            if bigram in self._contraction_norms:
                for token, norm in zip(doc[index : index + 2], self._contraction_norms[bigram], strict=True):
                    token.norm_ = norm or token.norm_
        return doc, apostrophe_hosts

    def _copy_tokenizer_annotation(self, doc: Doc) -> None:
        """Set the attributes that come from a morphological tokenizer, as in Japanese, and not from a component."""
        # Spaces between given tokens would deprive the tokenizer of context.
        words = [token.text[:_MAX_ANALYZED_WORD_LENGTH] for token in doc]
        for start in range(0, len(words), _MAX_ANALYZED_WORD_COUNT):
            window = words[start : start + _MAX_ANALYZED_WORD_COUNT]
            in_context = {(token.idx, token.text): token for token in self._nlp.make_doc("".join(window))}
            for index, key in enumerate(zip(accumulate(map(len, window), initial=0), window, strict=False), start):
                source = in_context[key] if key in in_context else self._nlp.make_doc(words[index])[0]
                token = doc[index]
                token.tag, token.pos = source.tag, source.pos
                token.set_morph(source.morph)  # type: ignore[attr-defined]
                if source.text == token.text:
                    token.lemma, token.norm_ = source.lemma, source.norm_
                else:
                    token.lemma = token.orth

    def _read_doc(self, sentence: Sentence, doc: Doc, apostrophe_hosts: dict[int, int]) -> Sentence:
        """Return ``sentence`` with the analysis in ``doc``, as one UD tree with the merged apostrophes restored."""
        table = doc.to_array([*_STRING_ATTRIBUTES, "HEAD"]).T
        lemmas, tags, fine_tags, features, relations = (list(map(self._get_string, row)) for row in table[:-1].tolist())
        heads = [token + offset if offset else ROOT for token, offset in enumerate(table[-1].view("i8").tolist())]
        root = heads.index(ROOT)
        relations[root] = "root" if relations[root] else ""
        if heads.count(ROOT) > 1:
            for extra_root in [token for token, head in enumerate(heads) if head == ROOT][1:]:
                heads[extra_root], relations[extra_root] = root, relations[extra_root] and "parataxis"
        for apostrophe, host in apostrophe_hosts.items():
            heads = [head + (head >= apostrophe) for head in heads]
            heads.insert(apostrophe, host)
            for column, value in (
                (lemmas, "'"),
                (tags, "PUNCT"),
                (fine_tags, "PUNCT"),
                (features, "_"),
                (relations, "punct"),
            ):
                column.insert(apostrophe, value if any(column) else "")
        parsed = replace(
            sentence,
            lemmas=_build_column(lemmas),
            tags=_build_column(to_universal_tags(tags)),
            fine_tags=_build_column(fine_tags),
            features=_build_column(list(map(to_universal_features, features))),
            heads=tuple(heads) if relations[root] else (),
            relations=_build_column(relations),
        )
        if self._convert_to_ud is None or not (parsed.heads and parsed.tags):
            return parsed
        self._convert_to_ud(tree := DependencyTree(parsed))
        return replace(parsed, heads=tuple(tree.heads), relations=tuple(tree.relations))


def _index_lemmas(nlp: Language) -> None:
    """Replace the lemma lists that spaCy's rule lemmatizers scan for each new word with sets. Results are identical."""
    for _, component in nlp.pipeline:
        if isinstance(component, Lemmatizer) and component.lookups.has_table("lemma_index"):
            index = component.lookups.get_table("lemma_index")
            for tag, lemmas in list(index.items()):
                index[tag] = frozenset(lemmas)


def _build_column(values: list[str]) -> tuple[str, ...]:
    """Return ``values`` with ``_`` for missing ones, or an empty column if no pipeline component fills it."""
    if all(values):
        return tuple(values)
    return tuple(value or "_" for value in values) if any(values) else ()
