"""The translator with T5_MODEL-small, and its retry strategies with a stub model."""

from types import SimpleNamespace

import pytest

from rolecast.errors import RolecastError
from rolecast.translation import translator as translator_module
from rolecast.translation.conversion import get_converted_model_directory
from rolecast.translation.settings import TranslationSettings
from rolecast.translation.translator import Translator
from rolecast.utils.workers import Pool, open_thread_pool

T5_MODEL = "google-t5/t5-small"


@pytest.fixture(scope="module")
def settings():
    try:
        get_converted_model_directory(T5_MODEL)
    except RolecastError as error:
        pytest.skip(str(error))
    return TranslationSettings(T5_MODEL, "en", "ro")


def translate_in_order(translator, texts):
    translations = {text: output for batch in translator.translate_texts(texts) for text, output in batch.items()}
    return [translations[text] for text in texts]


def test_characters_outside_t5_vocabulary_are_restored(settings):
    texts = ["The country is poor.", "Unemployment is rising.", "I saw Muñoz.", "1999."]
    country, unemployment, name, year = translate_in_order(Translator(settings, Pool(None, 1)), texts)
    assert (country, year) == ("Țara este săracă.", "1999.")
    assert unemployment.startswith("Șomajul ")
    assert "Muñoz" in name


def test_results_are_independent_of_batch_size_and_worker_count(settings, monkeypatch):
    texts = [
        f"The {buyer} bought {item}." for buyer in ("teacher", "doctor", "old farmer") for item in ("bread", "a car")
    ]
    with open_thread_pool(2) as pool:
        batched = translate_in_order(Translator(settings, pool, "cpu"), texts)
    monkeypatch.setitem(translator_module._MAX_BATCH_SUBWORDS, "cpu", 1)
    assert translate_in_order(Translator(settings, Pool(None, 1), "cpu"), texts[::-1]) == batched[::-1]
    assert len(set(batched)) == len(texts)


def test_language_pair_unsupported_by_t5_is_rejected(settings):
    with pytest.raises(RolecastError, match="en-de, en-fr, en-ro, but not en-es"):
        Translator(TranslationSettings(T5_MODEL, "en", "es"), Pool(None, 1))


def create_stub_translator(settings, monkeypatch, generate_hypothesis):
    """Return a translator whose model outputs ``generate_hypothesis(subwords, options)``."""

    def translate_batch(batch, prefixes, **options):
        return [
            SimpleNamespace(hypotheses=[generate_hypothesis(row[row.index(":") + 1 : -1], options)]) for row in batch
        ]

    model = SimpleNamespace(translate_batch=translate_batch)
    monkeypatch.setattr("ctranslate2.Translator", lambda *_, **__: model)
    return Translator(settings, Pool(None, 1))


def test_long_sentence_is_not_truncated(settings, monkeypatch):
    text = ", ".join(f"item {index}" for index in range(700))
    assert translate_in_order(create_stub_translator(settings, monkeypatch, lambda subwords, _: subwords), [text]) == [
        text
    ]


def test_truncated_translation_is_retried_in_halves(settings, monkeypatch):
    text = "the ferry left the harbour at dawn, and the children waved from the deck until noon"
    translator = create_stub_translator(
        settings, monkeypatch, lambda subwords, _: subwords[:5] if subwords[15:] else subwords
    )
    assert translate_in_order(translator, [text]) == [text]


def test_repetition_loop_is_retried_and_never_returned(settings, monkeypatch):
    def generate_hypothesis(subwords, options):
        return subwords if "no_repeat_ngram_size" in options and "▁stuck" not in subwords else subwords * 6

    assert translate_in_order(
        create_stub_translator(settings, monkeypatch, generate_hypothesis), ["go on", "stuck here"]
    ) == ["go on", ""]
