"""Batched translation of text segments, with fallback strategies for the segments that fail."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import ctranslate2

from rolecast.errors import RolecastError
from rolecast.model.normalization import normalize_text, unify_cedillas
from rolecast.model.options import Device
from rolecast.syntax import check_language
from rolecast.translation import repair
from rolecast.translation.conversion import get_converted_model_directory
from rolecast.translation.detokenization import bisect_text, split_sentences
from rolecast.translation.metadata import read_metadata
from rolecast.translation.prompts import build_prompt
from rolecast.translation.settings import TranslationSettings
from rolecast.translation.subwords import REPLACEMENT_CHARACTER, SubwordTokenizer
from rolecast.utils.progress import log
from rolecast.utils.workers import Pool, split_into_batches

_MAX_BATCH_SUBWORDS = {"cpu": 2048, "cuda": 8192}
_MAX_SEGMENT_SUBWORDS = 100
"""Longer sentences are rare in training data, and models omit clauses from them."""
_RETRY_DECODING_OPTIONS = {"beam_size": 4, "no_repeat_ngram_size": 4, "repetition_penalty": 1.2}

Translations = dict[str, str]
"""Translations keyed by source text. An empty string marks a failure."""


class _Segment(NamedTuple):
    text: str
    subwords: list[str]
    """The model's input, including the prompt."""


class Translator:
    """Runs the model of ``settings`` on ``device``. Results depend on neither the batching nor the size of ``pool``."""

    def __init__(self, settings: TranslationSettings, pool: Pool, device: Device = "auto") -> None:
        directory = get_converted_model_directory(settings.model)
        metadata = read_metadata(directory)
        self._settings, self._pool, self._max_length = settings, pool, metadata.max_length
        self._tokenizer = SubwordTokenizer(directory, metadata)
        self._prompt = build_prompt(metadata, settings, self._tokenizer.tokenize_source)
        available_length = metadata.max_length // 2 - len(self._prompt.source_prefix)
        self._max_segment_length = max(1, min(_MAX_SEGMENT_SUBWORDS, available_length))
        self._device = device if device != "auto" else "cuda" if ctranslate2.get_cuda_device_count() else "cpu"
        log.info("Translating with %s on the %s.", settings.model, "GPU" if self._device == "cuda" else "CPU")
        thread_count = pool.size if self._device == "cpu" else 1
        try:
            # The default compute type is the stored int8, or the closest type that the device supports.
            self._model = ctranslate2.Translator(
                str(directory), self._device, inter_threads=thread_count, intra_threads=1
            )
        except (RuntimeError, ValueError) as error:
            raise self._wrap_error(error) from error

    def translate_texts(self, texts: Iterable[str]) -> Iterator[Translations]:
        """Yield the translations of ``texts`` in batches, in order of completion."""
        segments_by_text = {
            text: [segment for sentence in split_sentences(text) for segment in self._split_to_max_length(sentence)]
            for text in texts
        }
        yield from self._translate_segmented_texts(segments_by_text)

    def _split_to_max_length(self, text: str) -> list[str]:
        if len(text) < 2 or len(self._tokenize_source(text)) <= self._max_segment_length:
            return [text]
        return [segment for half in bisect_text(text) for segment in self._split_to_max_length(half)]

    def _translate_segmented_texts(self, segments_by_text: dict[str, list[str]]) -> Iterator[Translations]:
        """Yield each text's translation once all its segments are translated. If a segment fails, the text fails."""
        texts_by_segment: defaultdict[str, list[str]] = defaultdict(list)
        for text, segments in segments_by_text.items():
            for segment in segments:
                texts_by_segment[segment].append(text)
        translated: Translations = {}
        for batch in self._translate_with_retries(list(texts_by_segment)):
            translated |= batch
            completed = {
                text: [translated[segment] for segment in segments_by_text[text]]
                for new_segment in batch
                for text in texts_by_segment[new_segment]
                if all(segment in translated for segment in segments_by_text[text])
            }
            yield {text: " ".join(outputs) if all(outputs) else "" for text, outputs in completed.items()}

    def _translate_with_retries(self, texts: list[str]) -> Iterator[Translations]:
        """Copy texts without letters. Retry a failure with repetition penalties if short, and in halves if long."""
        yield {text: text for text in texts if not any(map(str.isalpha, text))}
        failed: list[str] = []
        for batch in self._translate_batches([text for text in texts if any(map(str.isalpha, text))], is_retry=False):
            valid = {text: output for text, output in batch.items() if output and not repair.is_truncated(output, text)}
            failed += [text for text in batch if text not in valid]
            yield valid
        short_texts = [text for text in failed if len(text) < repair.LONG_SEGMENT_LENGTH]
        yield from self._translate_batches(short_texts, is_retry=True)
        if halves_by_text := {text: bisect_text(text) for text in failed if len(text) >= repair.LONG_SEGMENT_LENGTH}:
            yield from self._translate_segmented_texts(halves_by_text)

    def _translate_batches(self, texts: list[str], is_retry: bool) -> Iterator[Translations]:
        # Padding would change int8 results, so all segments in a batch have the same length.
        segments_by_length: defaultdict[int, list[_Segment]] = defaultdict(list)
        for text in texts:
            subwords = self._build_input(text)
            segments_by_length[len(subwords)].append(_Segment(text, subwords))
        segment_batches = (
            batch
            for length, segments in segments_by_length.items()
            for batch in split_into_batches(segments, max(1, _MAX_BATCH_SUBWORDS[self._device] // length))
        )
        return self._pool.map(partial(self._translate_batch, is_retry), segment_batches)

    def _translate_batch(self, is_retry: bool, batch: list[_Segment]) -> Translations:
        target_prefix = self._prompt.target_prefix
        source_length = len(batch[0].subwords) - len(self._prompt.source_prefix)
        max_output_length = min(3 * source_length + 16, self._max_length - 2)
        try:
            results = self._model.translate_batch(
                [segment.subwords for segment in batch],
                [target_prefix] * len(batch) if target_prefix else None,
                max_input_length=0,
                max_decoding_length=max_output_length,
                **(_RETRY_DECODING_OPTIONS if is_retry else {"beam_size": self._settings.beam}),
            )
        except RuntimeError as error:
            raise self._wrap_error(error) from error
        translations = {}
        for segment, result in zip(batch, results, strict=True):
            subwords = result.hypotheses[0]
            is_degenerate = len(subwords) >= max_output_length or repair.has_repetition_loop(subwords, segment.subwords)
            translations[segment.text] = "" if is_degenerate else self._decode_hypothesis(segment, subwords)
        return translations

    def _decode_hypothesis(self, segment: _Segment, subwords: list[str]) -> str:
        text = self._tokenizer.decode_subwords(subwords)
        if REPLACEMENT_CHARACTER in text:
            text = repair.restore_source_characters(text, segment.text, self._tokenizer.is_in_vocabulary)
            letters = self._tokenizer.letters_without_capitals
            text = repair.restore_capitals(text, letters, partial(self._select_prefix, segment))
        # Romanian training data mixes cedilla and comma-below diacritics, so models output either at random.
        return unify_cedillas(text) if check_language(self._settings.target_lang) == "ro" else text

    def _select_prefix(self, segment: _Segment, prefixes: list[str]) -> int:
        """Return the index of the most likely translation prefix. Lowercasing both sides avoids unknown capitals."""
        source = self._build_input(segment.text.lower())
        targets = [[*self._prompt.target_prefix, *self._tokenizer.tokenize_target(text.lower())] for text in prefixes]
        results = self._model.score_batch([source] * len(targets), targets, max_input_length=self._max_length)
        scores = [sum(result.log_probs[:-1]) for result in results]  # The last log-probability is that of EOS.
        return scores.index(max(scores))

    def _build_input(self, text: str) -> list[str]:
        return [*self._prompt.source_prefix, *self._tokenize_source(text), *self._prompt.source_suffix]

    def _tokenize_source(self, text: str) -> list[str]:
        # Models copy quotation marks to their output, so a closing one must still match its opening one.
        return self._tokenizer.tokenize_source("’".join(map(normalize_text, text.split("’"))))

    def _wrap_error(self, error: Exception) -> RolecastError:
        remedy = (
            "Pass --device cpu, or set CUDA_VISIBLE_DEVICES=-1" if self._device == "cuda" else "Choose another model"
        )
        return RolecastError(f"{self._settings.model} cannot run on {self._device} ({error}). {remedy}.")
