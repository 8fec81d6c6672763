"""Property tests: a corpus round-trips except for the reported losses, and a mutated file raises only InputError."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rolecast.errors import InputError
from rolecast.formats import FORMATS, get_file_extension, read_corpus, read_links, read_parallel, write_corpus
from rolecast.formats.framenet_writer import UNKNOWN_NULL_KIND_LOSS
from rolecast.formats.losses import (
    DISCONTINUITY_LOSS,
    DUPLICATE_ANCHOR_LOSS,
    OVERLAP_LOSS,
    REPLACED_CHARACTER_LOSS,
    Capability,
)
from rolecast.formats.xmi_writer import NULL_KIND_LOSS
from rolecast.model import ROOT, Argument, CorpusInfo, Coverage, Proposition, Provenance, Sentence, Span, build_spans

MUTATION_SEED_COUNT = 60
WORDS = ["Ana", "gave", "up", "ș", "s\u0326", "猫", "𝒪", "#", "1", "<&>", '"', "a\xa0b", "a\u2028b", "(", "*", "|", "O"]
WORDS_WITH_WHITESPACE = ["a b", "a\tb", "a\nb", "a\x0bb"]
ROLES = ["ARG0", "ARG1", "ARGM-TMP", "R-ARG0", "Theme"]


def generate_spans(rng, word_count):
    return build_spans(rng.sample(range(word_count), rng.randint(1, min(3, word_count))))


def generate_proposition(rng, word_count, argument_style, has_optional_fields):
    def generate_argument(role):
        if has_optional_fields and rng.random() < 0.15:
            return Argument(role, null_kind=rng.choice(["DNI", "INI", None]))
        spans = generate_spans(rng, word_count)
        return Argument(
            role, None if argument_style == "spans" else spans[-1].start, () if argument_style == "heads" else spans
        )

    anchor = rng.randrange(word_count)
    predicate = generate_spans(rng, word_count) if has_optional_fields else (Span(anchor, anchor + 1),)
    return Proposition(
        predicate,
        rng.choice(["give.01", "give_up.LV", "Giving", None]),
        tuple(generate_argument(rng.choice(ROLES)) for _ in range(rng.randint(0, 3))),
        head=predicate[-1].start if len(predicate) > 1 and rng.random() < 0.3 else None,
        lexical_unit="give.v" if has_optional_fields else None,
        arguments_annotated=not has_optional_fields or rng.random() < 0.8,
        provenance=Provenance("direct", 0.5) if has_optional_fields else None,
    )


def generate_corpus(rng):
    """Each corpus has only some kinds of content, so that a single reported loss cannot mask every difference."""
    enabled = {
        name: rng.random() < 0.4
        for name in ("whitespace", "optional fields", "spacing", "ids", "documents", "coverage")
    }
    columns = [name for name in ("lemmas", "tags", "fine_tags", "features", "heads") if rng.random() < 0.5]
    argument_style, sentences = rng.choice(["heads", "spans", "both"]), []
    for sentence_number in range(1, rng.randint(1, 3) + 1):
        words = rng.choices(WORDS + WORDS_WITH_WHITESPACE * enabled["whitespace"], k=rng.choice([0, 1, 2, 5, 9, 14]))
        text, starts, word_count = "", [], len(words)
        for word in words:
            text += rng.choice(["", " ", "  "] if enabled["spacing"] else [" "]) if text else ""
            starts.append(len(text))
            text += word
        values = {"lemmas": WORDS, "tags": ["NOUN", "VERB"], "fine_tags": ["NN", "$,"], "features": ["A=b|C=d"]}
        syntax = {name: tuple(rng.choices(values[name], k=word_count)) for name in columns if name != "heads"}
        if "heads" in columns:
            syntax |= {
                "heads": tuple(rng.randrange(ROOT, index) for index in range(word_count)),
                "relations": ("dep",) * word_count,
            }
        propositions = tuple(
            generate_proposition(rng, word_count, argument_style, enabled["optional fields"])
            for _ in range(rng.randint(0, 2) if word_count else 0)
        )
        coverages = [Coverage.FULL, Coverage.PARTIAL] + [Coverage.NONE] * (not propositions)
        sentences.append(
            Sentence(
                f"s {sentence_number}" if enabled["ids"] else str(sentence_number),
                text,
                tuple(words),
                tuple(starts),
                tuple(start + len(word) for start, word in zip(starts, words, strict=True)),
                propositions=propositions,
                coverage=Coverage.NONE
                if not word_count
                else rng.choice(coverages)
                if enabled["coverage"]
                else Coverage.FULL,
                document=rng.choice(["one", "two", None]) if enabled["documents"] else None,
                **syntax,
            )
        )
    return sentences


def count_label_values(sentence, view):
    return Counter((proposition.anchor, value) for proposition in sentence.propositions for value in view(proposition))


PROPOSITION_LOSSES = {Capability.PROPOSITIONS, Capability.PREDICATES, DUPLICATE_ANCHOR_LOSS}
PREDICATE_LOSSES = PROPOSITION_LOSSES | {Capability.MULTIWORD_PREDICATES, Capability.PREDICATE_HEADS}
SPAN_LOSSES = PREDICATE_LOSSES | {OVERLAP_LOSS, DISCONTINUITY_LOSS}
# Each view of a sentence must round-trip, unless one of the listed losses was reported.
VIEWS = {
    "id": (lambda sentence: sentence.id, {Capability.IDS}),
    "document": (lambda sentence: sentence.document, {Capability.DOCUMENTS}),
    "text": (lambda sentence: sentence.text, {Capability.SPACING, REPLACED_CHARACTER_LOSS}),
    "words": (lambda sentence: sentence.words, {Capability.WORDS, REPLACED_CHARACTER_LOSS}),
    "lemmas": (lambda sentence: sentence.lemmas, {Capability.LEMMAS}),
    "tags": (lambda sentence: sentence.tags, {Capability.TAGS}),
    "fine tags": (lambda sentence: sentence.fine_tags, {Capability.FINE_TAGS}),
    "features": (lambda sentence: sentence.features, {Capability.FEATURES}),
    "tree": (lambda sentence: (sentence.heads, sentence.relations), {Capability.TREES}),
    "coverage": (lambda sentence: sentence.coverage, {Capability.COVERAGE, Capability.PROPOSITIONS}),
    "senses": (
        lambda sentence: Counter(proposition.sense for proposition in sentence.propositions),
        PROPOSITION_LOSSES,
    ),
    "predicates": (
        lambda sentence: count_label_values(sentence, lambda proposition: [(proposition.predicate, proposition.sense)]),
        PREDICATE_LOSSES,
    ),
    "sense only": (
        lambda sentence: count_label_values(sentence, lambda proposition: [proposition.arguments_annotated]),
        PREDICATE_LOSSES | {Capability.SENSE_ONLY},
    ),
    "provenance": (
        lambda sentence: count_label_values(sentence, lambda proposition: [proposition.provenance]),
        PREDICATE_LOSSES | {Capability.PROVENANCE},
    ),
    "unexpressed": (
        lambda sentence: count_label_values(
            sentence,
            lambda proposition: [
                (argument.role, argument.null_kind) for argument in proposition.arguments if not argument.expressed
            ],
        ),
        SPAN_LOSSES | {Capability.UNEXPRESSED, UNKNOWN_NULL_KIND_LOSS, NULL_KIND_LOSS},
    ),
}
# A writer may derive these from heads, spans or lemmas, so they are compared only if the input had them.
OPTIONAL_VIEWS = {
    "heads": (
        lambda proposition: [
            (argument.role, argument.head) for argument in proposition.arguments if argument.head is not None
        ],
        PREDICATE_LOSSES | {Capability.HEADS},
    ),
    "spans": (
        lambda proposition: [(argument.role, argument.spans) for argument in proposition.arguments if argument.spans],
        SPAN_LOSSES | {Capability.SPANS},
    ),
    "lexical units": (
        lambda proposition: [proposition.lexical_unit] if proposition.lexical_unit else [],
        PREDICATE_LOSSES | {Capability.LEXICAL_UNITS},
    ),
}


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=100)
@given(seed=st.integers())
def test_corpus_round_trips_except_for_reported_losses(tmp_path_factory, format, seed):
    sentences = generate_corpus(random.Random(seed))
    path = tmp_path_factory.getbasetemp() / f"round-trip{get_file_extension(format)}"
    losses = write_corpus(sentences, path, info=CorpusInfo(inventory="propbank"))
    restored_sentences = list(read_corpus(path, format, tokenized=True))
    assert len(restored_sentences) == len(sentences)
    for original, restored in zip(sentences, restored_sentences, strict=True):
        for name, (view, permitted_losses) in VIEWS.items():
            assert view(original) == view(restored) or permitted_losses & losses.keys(), name
        for name, (view, permitted_losses) in OPTIONAL_VIEWS.items():
            expected = count_label_values(original, view)
            assert not expected or expected == count_label_values(restored, view) or permitted_losses & losses.keys(), (
                name
            )


def mutate_bytes(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 2, 8, 60])
        replacements = [
            b"",
            b"\t",
            b"\n",
            b"\n\n",
            b" ",
            b"0",
            b"9",
            b"-1",
            b"1-9",
            b"9" * 30,
            b"\xff",
            b"_",
            b'"',
            b"(",
            b"|",
        ]
        copy_offset = rng.randrange(len(content) + 1)
        content = (
            content[:start]
            + rng.choice([*replacements, "²".encode(), content[copy_offset : copy_offset + 20]])
            + content[end:]
        )
    return content[: rng.randrange(len(content) + 1)] if rng.random() < 0.1 else content


@pytest.mark.parametrize("format", FORMATS)
def test_mutated_corpus_gives_a_valid_result_or_an_input_error(tmp_path, format):
    path = tmp_path / f"a{get_file_extension(format)}"
    for seed in range(MUTATION_SEED_COUNT):
        rng = random.Random(seed)
        write_corpus(generate_corpus(rng), path)
        path.write_bytes(mutate_bytes(path.read_bytes(), rng))
        try:
            sentences = list(read_corpus(path))
        except InputError as error:
            assert error.path == path
            continue
        write_corpus(sentences, tmp_path / "valid.jsonl")
        assert list(read_corpus(tmp_path / "valid.jsonl")) == sentences  # This reader checks every index.
        write_corpus(sentences, tmp_path / "converted", rng.choice(FORMATS))


@pytest.mark.parametrize(
    ("name", "read_file", "content"),
    [
        ("a.links", read_links, "0-0 1p2\n\n3-1\n"),
        ("a.wa", read_links, "1 1 1 S\n1 2 0 P 0.5\n3 2 2\n"),
        ("a.A3", read_links, "# Sentence pair (1) source length 1\nja nu\nNULL ({ 2 }) yes ({ 1 })\n"),
        ("a.csv", read_parallel, 'en,fr\n"Yes, now",Oui\nNo,Non\n'),
        ("a.tsv", read_parallel, "1\tYes\tOui\n2\tNo\tNon\n"),
        (
            "a.tmx",
            read_parallel,
            '<tmx><tu><tuv lang="en"><seg>a</seg></tuv><tuv lang="fr"><seg>b</seg></tuv></tu></tmx>',
        ),
    ],
)
def test_mutated_links_and_parallel_text_give_a_result_or_an_input_error(tmp_path, name, read_file, content):
    for seed in range(MUTATION_SEED_COUNT):
        (tmp_path / name).write_bytes(mutate_bytes(content.encode(), random.Random(seed)))
        try:
            assert all(isinstance(record, tuple) for record in read_file(tmp_path / name))
        except InputError as error:
            assert error.path == tmp_path / name
