from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from toy import build_pair, build_proposition, build_sentence, get_label_texts

from rolecast.errors import RolecastError
from rolecast.model import Argument, Coverage, DropReason, Link, Pair, Proposition, Provenance, Span, get_label_ids
from rolecast.projection import ProjectionMethod, project
from rolecast.projection.registry import PROJECTOR_FACTORIES

# a [b c]Theme V [d]Goal e
SOURCE = build_sentence("a b c V d e", build_proposition(3, "Motion", Theme=(1, 3), Goal=(4, 5)))


@pytest.mark.parametrize(
    ("target", "links", "expected"),
    [
        pytest.param("A B C V D", "0-0 1-1 2-2 3-3 4-4", {"Theme": "B C", "Goal": "D"}, id="one-to-one"),
        pytest.param("C V D", "2-0 3-1 4-2", {"Theme": "C", "Goal": "D"}, id="one-to-zero"),
        pytest.param("V D", "3-0 4-1", {"Goal": "D"}, id="many-to-zero"),
        pytest.param("B B C V D D", "1-0 1-1 2-2 3-3 4-4 4-5", {"Theme": "B B C", "Goal": "D D"}, id="one-to-many"),
        pytest.param("V DE", "3-0 4-1 5-1", {"Goal": "DE"}, id="many-to-one, the last has no label"),
        pytest.param("AB V", "0-0 1-0 3-1", {"Theme": "AB"}, id="many-to-one, the first has no label"),
        pytest.param("CD V", "2-0 4-0 3-1", {"Goal": "CD"}, id="many-to-one, the last label wins"),
        pytest.param("B V", "1-0 3-1 4-1", {"Theme": "B"}, id="many-to-one, the predicate wins"),
        pytest.param("X Y V", "1-0 1-1 2-0 2-1 3-2", {"Theme": "X Y"}, id="many-to-many"),
        pytest.param("B x C V", "1-0 2-2 3-3", {"Theme": "B x C"}, id="zero-to-one, inside"),
        pytest.param("x B V y D z", "1-1 3-2 4-4", {"Theme": "B", "Goal": "D"}, id="zero-to-one, outside"),
        pytest.param("C x B V", "1-2 2-0 3-3", {"Theme": "C … B"}, id="zero-to-one, before a B tag"),
        pytest.param("V D x D", "3-0 4-1 4-3", {"Goal": "D x D"}, id="zero-to-one, within one-to-many"),
        pytest.param("B x y C V", "1-0 2-3 3-4", {"Theme": "B … C"}, id="zero-to-many"),
        pytest.param("x V", "3-1", {}, id="zero-to-zero"),
    ],
)
def test_trandabat_cases(target, links, expected):
    assert get_label_texts(project(build_pair(SOURCE, target, links), "direct", "framenet").target) == expected | {
        "Motion": "V"
    }


@pytest.mark.parametrize("method", PROJECTOR_FACTORIES)
def test_overlapping_nested_and_unexpressed_labels_are_projected(method):
    cutting = build_proposition(1, "Cutting", Agent=(0, 1), Item=(2, 4), Owner=(2, 3), Instrument=None)
    cutting = replace(cutting, arguments=(*cutting.arguments[:3], Argument("Instrument", null_kind="INI")))
    source = build_sentence(
        "Anna sliced Peter's bread",
        cutting,
        build_proposition(1, "Harm", Victim=(2, 4)),
        build_proposition(3, "Food", Food=(3, 4)),
    )
    target = project(build_pair(source, "Anna schnitt Peters Brot", "0-0 1-1 2-2 3-3"), method, "framenet").target
    assert [get_label_texts(target, index) for index in range(3)] == [
        {"Cutting": "schnitt", "Agent": "Anna", "Item": "Peters Brot", "Owner": "Peters", "Instrument": ""},
        {"Harm": "schnitt", "Victim": "Peters Brot"},
        {"Food": "Brot"},
    ]
    assert target.propositions[0].arguments[3].null_kind == "INI"


def test_role_requires_links_for_predicate_and_argument():
    source = build_sentence(
        "she wants to sing songs",
        build_proposition(1, "want.01", A0=0, A1=3),
        build_proposition(3, "sing.01", A0=0, A1=4),
    )
    result = project(build_pair(source, "elle chante", "0-0 3-1 4-1:0.3"), "direct", "propbank")
    assert get_label_texts(result.target) == {"sing.01": "chante", "A0": "elle"}
    reasons = [DropReason.PREDICATE_UNLINKED, *[DropReason.PREDICATE_DROPPED] * 2, DropReason.ARGUMENT_UNLINKED]
    assert [drop.reason for drop in result.drops] == reasons
    assert result.target.coverage == Coverage.PARTIAL


def test_roleset_conflict_keeps_the_more_confident():
    source = build_sentence("go swim", build_proposition(0, "go.02"), build_proposition(1, "swim.01"))
    result = project(build_pair(source, "nage", "0-0:0.6 1-0:0.9"), "direct", "propbank")
    assert [projected.sense for projected in result.target.propositions] == ["swim.01"]
    assert [drop.reason for drop in result.drops] == [DropReason.PREDICATE_CONFLICT]


@pytest.mark.parametrize("method", PROJECTOR_FACTORIES)
def test_confidence_reflects_the_link_the_source_label_and_the_pair(method):
    source = build_sentence("sings", replace(build_proposition(0, "sing.01"), provenance=Provenance("labeller", 0.5)))
    result = project(replace(build_pair(source, "chante", "0-0:0.8"), parallelism=0.5), method, "propbank")
    assert result.target.propositions[0].provenance == Provenance(method, 0.2, get_label_ids(source)[0].proposition)


def test_registry_has_every_method_and_rejects_unknown_names():
    assert set(PROJECTOR_FACTORIES) == set(get_args(ProjectionMethod))
    with pytest.raises(RolecastError, match=r"method='drect' is not a projection method\. Use direct or best"):
        project(build_pair(SOURCE, "V", "3-0"), "drect")


TOKEN = st.integers(0, 7)
SPANS = st.lists(st.tuples(TOKEN, TOKEN).map(lambda ends: Span(min(ends), max(ends) + 1)), max_size=2).map(tuple)
ARGUMENTS = st.lists(st.builds(Argument, st.sampled_from("AB"), st.none() | TOKEN, SPANS), max_size=4).map(tuple)
PROPOSITIONS = st.lists(st.builds(Proposition, SPANS, st.just("f"), ARGUMENTS), max_size=3)
TREE = "DET:1:det NOUN:3:nsubj AUX:3:aux VERB:-1:root ADP:5:case PRON:3:obl NOUN:3:obj PUNCT:3:punct"


@given(
    PROPOSITIONS,
    st.sets(st.tuples(TOKEN, TOKEN)),
    st.sampled_from(list(PROJECTOR_FACTORIES)),
    st.sampled_from(["propbank", "framenet"]),
    st.sampled_from([None, TREE]),
)
def test_every_source_label_is_accounted_for_once(propositions, token_pairs, method, inventory, tree):
    source = build_sentence("a bbbb c dddd e f gggg .", *propositions, tree=tree)
    links = tuple(Link(*token_pair) for token_pair in sorted(token_pairs))
    result = project(Pair(source, build_sentence("a bbbb c dddd e f gggg .", tree=tree), links), method, inventory)
    labels = [label for projected in result.target.propositions for label in projected.labels]
    accounted_ids = [label.provenance.source for label in labels] + [drop.source for drop in result.drops]
    source_ids = [label_id for ids in get_label_ids(source) for label_id in (ids.proposition, *ids.arguments)]
    assert sorted(accounted_ids) == sorted(source_ids)
    assert all(0 <= label.provenance.confidence <= 1 for label in labels)
