from toy import build_pair, build_proposition, build_sentence

from rolecast.global_model.partial_annotation import restrict_to_verbs
from rolecast.model import DropReason
from rolecast.projection import project


def test_verb_projected_to_noun_is_dropped():
    source = build_sentence("they arrived", build_proposition(1, "arrive.01", ARG1=0))
    target = build_sentence("leur arrivée", tree="DET:1:det NOUN:-1:root")
    result = restrict_to_verbs(project(build_pair(source, target, "0-0 1-1"), "direct", "propbank"))
    assert not result.target.propositions
    assert [drop.reason for drop in result.drops] == [DropReason.NOT_A_VERB, DropReason.PREDICATE_DROPPED]


def test_spans_without_predicate_do_not_depend_on_first_token():
    source = build_sentence("their arrival", build_proposition(None, None, EVENT=(1, 2)))
    target = build_sentence("leur arrivée", tree="DET:1:det NOUN:-1:root")
    projected = project(build_pair(source, target, "0-0 1-1"), "direct")
    assert projected.target.propositions
    assert restrict_to_verbs(projected) == projected
