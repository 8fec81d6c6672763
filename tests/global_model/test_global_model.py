"""The models of van der Plas et al. (2014), on counts small enough to verify manually."""

from collections import Counter
from math import log

import numpy as np
import pytest
from msgspec.structs import replace
from toy import build_pair, build_proposition, build_sentence

from rolecast.errors import InputError
from rolecast.global_model.model import GlobalModel, GlobalModelInfo, apply_combined_method, apply_global_method
from rolecast.global_model.role_model import RoleModel, build_relation_mapping, count_roles
from rolecast.global_model.sense_model import (
    SenseModel,
    SenseOccurrence,
    build_alignment_units,
    compute_feature_weights,
)
from rolecast.model import Argument, Coverage, DropReason, Proposition, Span
from rolecast.projection import project
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable
from rolecast.utils.counts import merge_counts

VOLER = ("voler", "VERB")
EMPTY_STATISTICS = LemmaStatisticsTable.from_counts(merge_counts([]))


def train_sense_model(*examples):
    observed = [SenseOccurrence(VOLER, sense, [f"{word}_NOUN" for word in words.split()]) for sense, words in examples]
    return SenseModel.from_occurrences(lambda: [observed[:2], observed[2:]], EMPTY_STATISTICS)


def predict_sense(model, *nouns):
    return model.predict_sense([VOLER, *((noun, "NOUN") for noun in nouns)], 0)[0]


def test_weights_are_equations_1_to_3_as_printed():
    # One feature seen 4 times with a label of 10 features, and once with a label of 5. Another only with the first.
    weights = compute_feature_weights(np.array([4, 1, 2]), np.array([10, 5, 10]), np.array([7, 7, 8]))
    shared = 1 - (0.4 * log(0.4) + 0.2 * log(0.2)) / 2
    assert weights == pytest.approx([shared * log(4), 0, (1 - 0.2 * log(0.2)) * log(2)])


def test_context_selects_sense_and_frequency_breaks_ties():
    model = train_sense_model(*[("fly.01", "oiseau ciel nuage")] * 3, *[("steal.01", "banque argent nuit")] * 2)
    assert [predict_sense(model, "argent"), predict_sense(model, "ciel"), predict_sense(model, "inconnu")] == [
        "steal.01",
        "fly.01",
        "fly.01",
    ]


def test_lexicon_keeps_senses_above_one_percent():
    model = train_sense_model(*[("fly.01", "a")] * 197, *[("steal.01", "b")] * 3, ("eat.01", "c"))
    assert model.entries[0].senses == {"fly.01": 197, "steal.01": 3}


def test_rolesets_replace_predicates_before_aligning():
    source = build_sentence("Birds fly", build_proposition(1, "fly.01"), tree="NOUN:1:nsubj VERB:-1:root")
    assert build_alignment_units(source, source.propositions) == ("birds_NOUN", "fly.01")


ROLE_MODEL = RoleModel.from_counts(
    Counter(
        {
            ("steal.01", "nsubj", "ARG0"): 5,
            ("steal.01", "obj", "ARG1"): 5,
            ("steal.01", "obj", "ARG2"): 2,
            ("fly.01", "nsubj", "ARG1"): 3,
            ("give.01", "iobj", "ARG2"): 1,
        }
    )
)


def predict_roles(sense, relations, fixed_roles=(), features=()):
    tree = " ".join(["VERB:-1:root", *(f"NOUN:0:{relation}" for relation in relations.split())])
    target = replace(build_sentence(" ".join("w" * len(tree.split())), tree=tree), features=features)
    arguments = tuple(Argument(dict(fixed_roles).get(head, ""), head) for head in range(len(target.words) - 1, 0, -1))
    labelled = ROLE_MODEL.assign_roles(target, Proposition((Span(0, 1),), sense, arguments))
    return [argument.role for argument in reversed(labelled.arguments)]


@pytest.mark.parametrize(
    ("sense", "relations", "expected"),
    [
        ("fly.01", "nsubj", ["ARG1"]),
        ("steal.01", "nsubj", ["ARG0"]),
        ("steal.01", "iobj", ["ARG2"]),  # By the relation alone.
        ("unseen.01", "vocative", ["ARG1"]),
        ("steal.01", "obj obj", ["ARG1", "ARG2"]),  # No duplicates, from left to right.
    ],
)
def test_roles_follow_equation_5_and_its_back_offs(sense, relations, expected):
    assert predict_roles(sense, relations) == expected


def test_projected_role_constrains_remaining_roles():
    assert predict_roles("steal.01", "obj obj", fixed_roles={2: "ARG1"}) == ["ARG2", "ARG1"]


def test_a_relative_pronoun_takes_the_r_prefix():
    assert predict_roles("steal.01", "nsubj", features=("_", "PronType=Rel")) == ["R-ARG0"]
    source = build_sentence(
        "who stole", build_proposition(1, "steal.01", **{"R-ARG0": 0}), tree="PRON:1:nsubj VERB:-1:root"
    )
    assert count_roles([source]) == {("steal.01", "nsubj", "ARG0"): 1}


def test_frame_gets_only_its_own_elements():
    model = RoleModel.from_counts(Counter({("Theft", "obj", "Goods"): 1, ("Giving", "nsubj", "Donor"): 9}))
    target = build_sentence("il vole", tree="PRON:1:nsubj VERB:-1:root")
    [argument] = model.assign_roles(target, Proposition((Span(1, 2),), "Theft", (Argument("", 0),))).arguments
    assert argument.role == "Goods"


def test_relations_map_by_their_links():
    links = Counter({("obl", "obl:mod"): 9, ("obl", "obl:arg"): 5, ("obj", "obj"): 9, ("obj", "obl:arg"): 1})
    assert build_relation_mapping(links) == {"obl": ["obl:mod", "obl:arg"], "obj": ["obj"]}


@pytest.fixture
def model():
    senses = train_sense_model(*[("fly.01", "oiseau ciel nuage")] * 3, *[("steal.01", "banque argent nuit")] * 2)
    return GlobalModel(GlobalModelInfo("fr", "propbank", None, "none", False), senses, ROLE_MODEL)


def project_direct(links, sense="take.01"):
    source = build_sentence("he took money", build_proposition(1, sense, ARG0=0, ARG1=2))
    target = build_sentence("il voler argent", tree="PRON:1:nsubj VERB:-1:root NOUN:1:obj")
    return project(build_pair(source, target, links), "direct", "propbank")


def get_projected_flags(result):
    """Return whether each label, by sense or role, has a source label."""
    [predicate] = result.target.propositions
    labels = {predicate.sense: predicate} | {argument.role: argument for argument in predicate.arguments}
    return {name: label.provenance.source is not None for name, label in labels.items()}


def test_combined_keeps_projected_labels_and_adds_missing_ones(model):
    assert get_projected_flags(apply_combined_method(project_direct("1-1 2-2"), model, (), None)) == {
        "take.01": True,
        "ARG0": False,
        "ARG1": True,
    }
    completed = apply_combined_method(project_direct("0-0 2-2"), model, (), None)
    assert get_projected_flags(completed) == {"steal.01": False, "ARG0": False, "ARG1": False}
    assert completed.target.coverage == Coverage.FULL


def test_global_drops_projected_labels_that_it_does_not_predict(model):
    overridden = apply_global_method(project_direct("0-0 1-1 2-2"), model, (), None)
    assert [drop.reason for drop in overridden.drops] == [DropReason.OVERRIDDEN, *[DropReason.PREDICATE_DROPPED] * 2]
    confirmed = apply_global_method(project_direct("0-0 1-1 2-2", "steal.01"), model, (), None)
    assert not confirmed.drops
    assert get_projected_flags(confirmed) == {"steal.01": True, "ARG0": True, "ARG1": True}


def test_saved_model_round_trips_and_truncated_file_is_rejected(model, tmp_path):
    model.to_file(path := tmp_path / "global")
    target = project_direct("").target
    assert GlobalModel.from_file(path).label_sentence(target) == model.label_sentence(target) != []
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"malformed"):
        GlobalModel.from_file(path)
