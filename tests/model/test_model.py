import pickle
import subprocess
import sys

from msgspec.structs import replace
from toy import build_proposition, build_sentence

from rolecast.errors import InputError
from rolecast.model import Span, build_spans, get_label_ids, is_core_role, normalize_role, to_lookup_form


def test_character_variants_have_the_same_lookup_form():
    assert {to_lookup_form(word) for word in ("Ştiinţă", "știință", "S\u0326TIINT\u0326A\u0306")} == {"știință"}


def test_roles_are_normalized_to_their_long_form():
    roles = ["A0", "R-AM-LOC", "ARG1", "Agent", "C-A2"]
    assert list(map(normalize_role, roles)) == ["ARG0", "R-ARGM-LOC", "ARG1", "Agent", "C-ARG2"]
    assert list(map(is_core_role, roles)) == [True, False, True, False, True]


def test_adjacent_tokens_merge_into_one_span():
    assert build_spans([5, 1, 2, 2]) == (Span(1, 3), Span(5, 6))


def test_label_ids_depend_on_the_text_but_not_on_senses_or_roles():
    original = build_sentence("Anna sings", build_proposition(1, "sing.01", A0=0))
    assert get_label_ids(original) == get_label_ids(
        build_sentence("Anna sings", build_proposition(1, "chant.01", A1=(0, 1)))
    )
    assert get_label_ids(original) != get_label_ids(replace(original, text="Anne sings"))


def test_labels_at_the_same_position_have_distinct_ids():
    duplicated = build_sentence("Anna sings", *[build_proposition(1, "f", A=0, B=0, C=None)] * 2)
    assert len({label_id for ids in get_label_ids(duplicated) for label_id in (ids.proposition, *ids.arguments)}) == 8


def test_rendering_is_imported_only_when_a_record_is_displayed():
    script = """
import sys
from rolecast.model.pairs import Pair, Sentence
assert "rolecast.rendering" not in sys.modules
sentence = Sentence.from_line("s", "Anna sings")
for record in (sentence, Pair(sentence, sentence)):
    assert "Anna sings" in str(record) and "Sentence(" not in str(record)
    assert "Anna" in record._repr_html_()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_input_error_is_picklable():
    assert str(pickle.loads(pickle.dumps(InputError("a.txt", 3, "bad", "Fix it.")))) == "a.txt:3: bad. Fix it."
