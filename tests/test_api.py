import inspect
from importlib import import_module
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc
from toy import build_pair, get_label_texts

import rolecast
from rolecast.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_function_have_the_same_options(name):
    command_parameters = inspect.signature(import_module(f"rolecast.cli.{name}").run_command).parameters
    function_parameters = inspect.signature(getattr(rolecast, name)).parameters
    assert set(command_parameters) - {"json", "per_sentence"} == set(function_parameters)


def test_every_public_name_is_importable():
    assert all(callable(getattr(rolecast, name)) for name in dir(rolecast))


def test_label_a_string_then_write_and_read_it(tmp_path):
    sentence = rolecast.label_text("The farmer sold a horse.")
    assert get_label_texts(sentence) == {"sell.01": "sold", "ARG0": "The farmer", "ARG1": "a horse"}
    assert "[ARG0 The farmer] <sell.01 sold> [ARG1 a horse]" in str(sentence)
    rolecast.write([sentence], tmp_path / "one.jsonl")
    assert list(rolecast.read(tmp_path / "one.jsonl")) == [sentence]
    assert [len(result.propositions) for result in rolecast.label_text(["She slept.", ""])] == [1, 0]


def test_records_render_as_html_with_escaped_text():
    sentence = rolecast.Sentence.from_line("s", "<b>bold</b> words")
    for record in (sentence, build_pair(sentence, "mots gras", "0-1 1-0")):
        assert "&lt;b&gt;bold" in record._repr_html_()
        assert "<b>bold" not in record._repr_html_()


def test_the_spacy_component_labels_each_sentence_and_survives_serialization():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("rolecast")
    doc, empty_doc = nlp.pipe(["She slept.\n\nThe farmer  sold a horse.", ""])
    for labelled_doc in (doc, Doc(nlp.vocab).from_bytes(doc.to_bytes())):
        first, second = labelled_doc._.propositions
        assert (first.sense, second.sense, second.predicate.text) == ("sleep.01", "sell.01", "sold")
        arguments = [(argument.role, argument.span.text, argument.head.text) for argument in second.arguments]
        assert arguments == [("ARG0", "The farmer", "farmer"), ("ARG1", "a horse", "horse")]
    assert empty_doc._.propositions == []


def test_component_labels_survive_retokenizing_slicing_and_concatenating_docs():
    def get_span_texts(doc):
        return [
            (proposition.predicate.text, *(argument.span.text for argument in proposition.arguments))
            for proposition in doc._.propositions
        ]

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("rolecast")
    doc = nlp("Anna Berg slept. The farmer sold a horse.")
    slept, sold = ("slept", "Anna Berg"), ("sold", "The farmer", "a horse")
    assert [get_span_texts(span.as_doc(copy_user_data=True)) for span in doc.sents] == [[slept], [sold]]
    assert get_span_texts(Doc.from_docs([doc, doc])) == [slept, sold] * 2
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert get_span_texts(doc) == [slept, sold]


def test_written_sentences_get_distinct_ids_and_the_spans_that_the_format_requires(tmp_path):
    rolecast.write([rolecast.label_text("The farmer sold a horse.")] * 2, tmp_path / "a.conllu")
    assert "# sent_id = 1~2" in (tmp_path / "a.conllu").read_text()
    rolecast.write(rolecast.read(tmp_path / "a.conllu"), tmp_path / "a.conll12")
    first, _ = rolecast.read(tmp_path / "a.conll12")
    assert get_label_texts(first) == {"sell.01": "sold", "ARG0": "The farmer", "ARG1": "a horse"}


def test_frames_written_with_no_header_are_still_scored_as_frames(tmp_path):
    framenet_path = Path(rolecast.__file__).with_name("sample") / "framenet/en.xml"
    rolecast.write(list(rolecast.read(framenet_path)), tmp_path / "a.jsonl")
    assert rolecast.evaluate(tmp_path / "a.jsonl", framenet_path).signature.startswith("inventory:framenet|")


def test_the_component_rejects_another_language():
    with pytest.raises(rolecast.RolecastError, match="is for 'en', not 'fr'"):
        spacy.blank("fr").add_pipe("rolecast")
