from msgspec.structs import replace
from toy import build_pair, build_proposition, build_sentence, get_label_texts

from rolecast.model import Argument, Span
from rolecast.projection import project


def project_best(source, target, links, inventory="framenet"):
    return project(build_pair(source, target, links), "best", inventory).target


def test_argument_span_includes_unlinked_preposition_and_article():
    source = build_sentence("children like music", build_proposition(1, "Liking", Who=(0, 1), What=(2, 3)))
    tree = "DET:1:det NOUN:2:nsubj VERB:-1:root ADP:5:case DET:5:det NOUN:2:obl"
    target = project_best(source, build_sentence("la musique plaît à nos enfants", tree=tree), "0-5 1-2 2-1")
    assert get_label_texts(target) == {"Liking": "plaît", "Who": "à nos enfants", "What": "la musique"}


def test_plain_span_excludes_article():
    target = build_sentence("la Norvège", tree="DET:1:det PROPN:-1:root")
    assert get_label_texts(
        project_best(build_sentence("Norway", build_proposition(None, None, LOC=(0, 1))), target, "0-0:0.4 0-1", None)
    ) == {"LOC": "Norvège"}


def test_span_bridges_gaps_and_ignores_spurious_link():
    source = build_sentence("sell apple juice when summer comes", build_proposition(0, "Selling", Goods=(1, 3)))
    target = project_best(source, "vendez jus de la pomme quand été arrive enfin", "0-0 1-4 2-1 2-8:0.6 3-5 4-6 5-7")
    assert get_label_texts(target)["Goods"] == "jus de la pomme"


def test_conflicting_arguments_are_assigned_jointly():
    source = build_sentence("give little Anna flowers", build_proposition(0, "Giving", Recipient=(1, 3), Theme=(3, 4)))
    target = project_best(source, "donne petite Anna fleurs", "0-0 1-1 2-2 2-3:0.9 3-3:0.6")
    assert get_label_texts(target) == {"Giving": "donne", "Recipient": "petite Anna", "Theme": "fleurs"}


def test_head_linked_to_modifier_moves_to_its_noun():
    laying = replace(build_proposition(0, "lay.01"), arguments=(Argument("ARG1", 2, (Span(1, 3),)),))
    target = build_sentence("posez la pierre angulaire", tree="VERB:-1:root DET:2:det NOUN:0:obj ADJ:2:amod")
    [projected] = project_best(
        build_sentence("lay the cornerstone", laying), target, "0-0 1-1 2-2:0.6 2-3"
    ).propositions
    assert [(argument.head, argument.spans) for argument in projected.arguments] == [(2, (Span(1, 4),))]


def test_predicate_moves_from_auxiliary_to_main_verb():
    target = build_sentence("elle a chanté", tree="PRON:2:nsubj AUX:2:aux VERB:-1:root")
    projected = project_best(
        build_sentence("she sang", build_proposition(1, "sing.01", A0=0)), target, "0-0 1-1", "propbank"
    )
    assert get_label_texts(projected) == {"sing.01": "chanté", "A0": "elle"}


def test_predicate_moves_from_light_verb_to_noun():
    target = build_sentence("prenez une décision", tree="VERB:-1:root DET:2:det NOUN:0:obj")
    assert get_label_texts(
        project_best(build_sentence("decide", build_proposition(0, "Deciding")), target, "0-0 0-2:0.7")
    ) == {"Deciding": "décision"}


def test_dropped_subject_is_unexpressed():
    source = build_sentence(
        "I am singing", build_proposition(2, "sing.01", A0=0), tree="PRON:2:nsubj AUX:2:aux VERB:-1:root"
    )
    target = project_best(
        source, build_sentence("estou cantando", tree="AUX:1:aux VERB:-1:root"), "0-0:0.7 1-0 2-1", "propbank"
    )
    assert [(argument.role, argument.expressed) for argument in target.arguments] == [("A0", False)]


def test_unlinked_head_is_projected_through_its_phrase():
    source = build_sentence(
        "eat fresh stuff", build_proposition(0, "eat.01", A1=2), tree="VERB:-1:root ADJ:2:amod NOUN:0:obj"
    )
    assert get_label_texts(project_best(source, "mange frais", "0-0 1-1", "propbank"))["A1"] == "frais"


def test_preposition_head_is_projected_to_noun():
    tree = "VERB:-1:root ADP:2:case NOUN:0:obl"
    source = build_sentence("go by train", build_proposition(0, "go.02", MNR=1), tree=tree)
    assert (
        get_label_texts(project_best(source, build_sentence("va en train", tree=tree), "0-0 1-1 2-2", "propbank"))[
            "MNR"
        ]
        == "train"
    )


def test_predicate_moves_from_reflexive_clitic_to_verb():
    target = build_sentence("se teme", tree="PRON:1:expl VERB:-1:root")
    assert get_label_texts(
        project_best(build_sentence("worries", build_proposition(0, "Fear")), target, "0-0:0.8 0-1:0.7")
    ) == {"Fear": "teme"}


def test_modal_is_projected_to_its_translation():
    source = build_sentence("should go", build_proposition(0, "Required_event"), tree="AUX:1:aux VERB:-1:root")
    tree = "AUX:1:aux VERB:-1:root VERB:1:csubj"
    assert get_label_texts(project_best(source, build_sentence("ar trebui mers", tree=tree), "0-0 0-1:0.7 1-2")) == {
        "Required_event": "trebui"
    }
    assert get_label_texts(project_best(source, build_sentence("va merge", tree=tree[:22]), "0-0 0-1:0.2 1-1")) == {
        "Required_event": "va"
    }


def test_word_translated_as_phrase_is_projected_to_phrase_head():
    target = build_sentence("locuri de muncă", tree="NOUN:-1:root ADP:2:case NOUN:0:nmod")
    assert get_label_texts(
        project_best(build_sentence("jobs", build_proposition(0, "Work")), target, "0-0:0.7 0-2")
    ) == {"Work": "locuri"}


def test_personal_pronoun_is_not_projected_to_conjunction():
    source = build_sentence("she sings", build_proposition(1, "Singing", Who=(0, 1)), tree="PRON:1:nsubj VERB:-1:root")
    target = build_sentence("că cântă", tree="SCONJ:1:mark VERB:-1:root")
    assert get_label_texts(project_best(replace(source, features=("PronType=Prs", "")), target, "0-0 1-1"))["Who"] == ""
    assert (
        get_label_texts(project_best(replace(source, features=("PronType=Rel", "")), target, "0-0 1-1"))["Who"] == "că"
    )


def test_pronoun_segment_is_not_projected_to_auxiliary():
    losing = build_proposition(1, "Losing", Who=(0, 1))
    losing = replace(losing, arguments=(replace(losing.arguments[0], spans=(Span(0, 1), Span(2, 3))),))
    source = build_sentence("hikers lost their way", losing, tree="NOUN:1:nsubj VERB:-1:root PRON:3:nmod NOUN:1:obj")
    target = build_sentence("turiștii au pierdut drumul", tree="NOUN:2:nsubj AUX:2:aux VERB:-1:root NOUN:2:obj")
    assert get_label_texts(project_best(source, target, "0-0 1-2 2-1:0.6 3-3"))["Who"] == "turiștii"


def test_modified_noun_excludes_shared_preposition():
    source = build_sentence(
        "open windows", build_proposition(0, "Openness", What=(1, 2)), tree="ADJ:1:amod NOUN:-1:root"
    )
    target = build_sentence("cu ferestrele deschise", tree="ADP:1:case NOUN:-1:root ADJ:1:amod")
    assert get_label_texts(project_best(source, target, "0-2 1-1"))["What"] == "ferestrele"


def test_argument_continues_across_modifier_predicate():
    source = build_sentence("cheap mountain huts", build_proposition(0, "Expensiveness", Goods=(1, 3)))
    target = build_sentence("cabane ieftine de munte", tree="NOUN:-1:root ADJ:0:amod ADP:3:case NOUN:0:nmod")
    projected = project_best(source, target, "0-1 1-3 2-0")
    assert get_label_texts(projected)["Goods"] == "cabane … de munte"
    assert projected.propositions[0].arguments[0].provenance.confidence > 0.8


def test_span_may_end_in_linked_function_word_but_not_punctuation():
    source = build_sentence("call my sister .", build_proposition(0, "Contacting", Whom=(1, 3)))
    assert get_label_texts(project_best(source, "sună sora mea .", "0-0 1-2 2-1 3-3"))["Whom"] == "sora mea"
