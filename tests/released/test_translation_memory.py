"""The translation memory format of release 0.1.0."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import rolecast

STORED_TRANSLATIONS = ["Le fermier vend le cheval.", "Le pilote lave le bateau.", "Le boulanger achète le camion."]


@pytest.fixture
def model_inputs(monkeypatch):
    """Replace the model by a stub that converts to uppercase. The value is the list of texts that the stub receives."""
    inputs = []

    def translate_texts(texts):
        for text in texts:
            inputs.append(text)
            yield {text: text.upper()}

    stub = SimpleNamespace(translate_texts=translate_texts)
    monkeypatch.setattr("rolecast.translation.translator.Translator", lambda *_, **__: stub)
    return inputs


def translate_to_lines(output):
    options = {"source_lang": "en", "target_lang": "fr", "model": "toy-translator", "workers": 1}
    rolecast.translate("translation/en.txt", output=output, **options)
    return Path(output).read_text(encoding="utf-8").splitlines()


def test_an_interrupted_translation_reuses_its_memory(model_inputs):
    assert translate_to_lines("translation/interrupted.txt") == [*STORED_TRANSLATIONS[:2], "THE BAKER BUYS THE TRUCK."]
    assert model_inputs == ["The baker buys the truck."]


def test_a_deleted_output_is_restored_from_its_memory(model_inputs):
    Path("translation/finished.txt").unlink()
    assert translate_to_lines("translation/finished.txt") == STORED_TRANSLATIONS
    assert model_inputs == []


def test_a_corrected_output_is_preserved(model_inputs):
    Path("translation/finished.txt").write_text("Un.\nDeux.\nTrois.\n")
    assert translate_to_lines("translation/finished.txt") == ["Un.", "Deux.", "Trois."]
    assert model_inputs == []
