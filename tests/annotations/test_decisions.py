import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from reviewed_runs import FRAMENET, PROPBANK, apply_edits, build_run, format_labels, read_labels
from toy import build_pair, build_proposition, build_sentence

import rolecast
from rolecast.annotations.agreement import Agreement, is_disputed, merge_reviews
from rolecast.annotations.audit import estimate_precision
from rolecast.annotations.edits import (
    Accept,
    Add,
    LabelScheme,
    Reject,
    Rename,
    Reopen,
    SetHead,
    SetTokens,
    apply_label_edit,
)
from rolecast.annotations.overlay import build_reviewed_sentence, overlay_review
from rolecast.annotations.reviewed_run import ReviewedRun, open_decision_store, read_reviewed_corpus
from rolecast.annotations.rules import Rule
from rolecast.annotations.rules.actions import RuleAction
from rolecast.annotations.sentence_review import RejectionCause, SentenceReview
from rolecast.annotations.store import ConflictError
from rolecast.errors import RolecastError
from rolecast.formats import read_corpus
from rolecast.model import Argument, Coverage, Provenance, Sentence
from rolecast.projection import project
from rolecast.review_server.editor import ResolveStaleReview, SettleDispute, SetTranslation, ToggleLink
from rolecast.review_server.reprojection import reproject_pair
from rolecast.review_server.session import Redo, ReviewSession, Undo


@pytest.fixture
def session(tmp_path) -> ReviewSession:
    return ReviewSession(build_run(tmp_path))


def modify_row(pair_index, **fields):
    rows = [list(row) for row in PROPBANK]
    for name, value in fields.items():
        rows[pair_index][["source", "target", "links", "sense", "roles"].index(name)] = value
    return rows


def test_convert_applies_decisions_without_modifying_the_automatic_corpus(session: ReviewSession, tmp_path):
    before = session.run.corpus_path.read_bytes()
    apply_edits(session, 1, Rename((0,), "steal.01"), Reject((0, 1)), Add("ARG1", (2,), 0))
    rolecast.convert(session.run.path, tmp_path / "all.jsonl")
    rolecast.convert(session.run.path, tmp_path / "validated.jsonl", validated=True)
    assert format_labels(list(read_corpus(tmp_path / "all.jsonl"))[1]) == ["steal.01 vole*", "ARG0 Paul", "ARG1 cerfs*"]
    [validated] = read_corpus(tmp_path / "validated.jsonl")
    assert format_labels(validated) == ["steal.01 vole*", "ARG1 cerfs*"]
    assert (validated.coverage, validated.propositions[0].arguments_annotated) == (Coverage.PARTIAL, False)
    assert "2 of 2 labels" in (tmp_path / "validated.jsonl.statement.md").read_text()
    assert session.run.corpus_path.read_bytes() == before
    with pytest.raises(RolecastError, match="own files"):
        rolecast.convert(session.run.path, open_decision_store(session.run).path, to="jsonl")


def test_train_uses_only_validated_labels(session: ReviewSession, tmp_path):
    options = {"lang": "fr", "output": tmp_path / "model", "pipeline": "none", "validated": True, "workers": 1}
    with pytest.raises(RolecastError, match="no validated labels"):
        rolecast.train(session.run.path, **options)
    for pair_index in range(4):
        apply_edits(session, pair_index, Rename((0,), "rob.01"), Accept())
    [labelled] = rolecast.train(session.run.path, **options).label([Sentence.from_line("1", "Anna vole bijoux")])
    assert [predicate.sense for predicate in labelled.propositions] == ["rob.01"]


def test_evaluate_scores_automatic_labels_against_finished_pairs(session: ReviewSession):
    with pytest.raises(RolecastError, match="no gold"):
        rolecast.evaluate(session.run.path)
    apply_edits(session, 0, Accept())
    apply_edits(session, 1, Rename((0,), "steal.01"), Rename((0, 1), "ARGM-TMP"), Add("ARG1", (2,), 0), Accept())
    apply_edits(session, 2, Reject())
    apply_edits(session, 3, Accept((0,)))
    evaluation = rolecast.evaluate(session.run.path)
    counts = {name: (score.right, score.gold, score.system) for name, score in evaluation.scores.items()}
    assert (counts["predicates_labelled"], counts["heads_labelled"]) == ((1, 2, 3), (3, 5, 6))
    assert (evaluation.sentences["scored"], evaluation.sentences["unfinished_or_disputed"]) == (3, 1)


def test_rerun_preserves_decisions_and_updates_open_labels(session: ReviewSession, tmp_path):
    apply_edits(session, 1, Rename((0,), "steal.01"), Reject((0, 1), RejectionCause.SOURCE_LABEL))
    run = build_run(tmp_path, modify_row(1, sense="go.01", roles={"ARG2": 0, "ARG1": 2, "ARGM-DIR": 3}))
    assert read_labels(run)[1] == ["steal.01 vole*", "ARG2 Paul", "ARG1 cerfs"]
    assert "Source label" in run.report_path.read_text()
    assert read_labels(build_run(tmp_path, modify_row(1, links="0-0")))[1] == ["steal.01 vole*"]


def test_rerun_adds_no_labels_to_an_accepted_sentence(session: ReviewSession, tmp_path):
    apply_edits(session, 1, Accept())
    run = build_run(tmp_path, modify_row(1, roles={"ARG1": 2}))
    assert read_labels(run)[1] == ["fly.01 vole*", "ARG0 Paul*", "ARGM-LOC aujourd'hui*"]


def test_correction_is_not_duplicated_when_a_rerun_predicts_it(session: ReviewSession, tmp_path):
    apply_edits(session, 0, SetHead((0, 1), 3), SetHead((0,), 2))
    run = build_run(tmp_path, modify_row(0, links="0-0 1-2 3-3"))
    assert read_labels(run)[0] == ["steal.01 vélos*", "ARG0 Anna", "ARG1 rouges*"]


def test_decisions_match_their_sentences_after_a_line_is_inserted(session: ReviewSession, tmp_path):
    apply_edits(session, 1, Rename((0,), "steal.01"))
    run = build_run(tmp_path, [PROPBANK[4], *PROPBANK])
    assert [label_texts[0] for label_texts in read_labels(run)[1:4]] == [
        "steal.01 vole",
        "steal.01 vole*",
        "fly.01 vole",
    ]
    apply_edits(ReviewSession(run), 2, Accept((0, 0)))
    assert read_labels(run, validated=True) == [["steal.01 vole*", "ARG0 Paul*"]]


def test_decision_does_not_match_an_identical_target_with_a_different_source(tmp_path):
    rows = [("Paul steals kites today", *PROPBANK[1][1:3], "steal.01", {}), PROPBANK[1]]
    apply_edits(ReviewSession(build_run(tmp_path, rows)), 1, Rename((0,), "fly.02"))
    run = build_run(tmp_path, [PROPBANK[4], *rows])
    assert [label_texts[0] for label_texts in read_labels(run)[1:]] == ["steal.01 vole", "fly.02 vole*"]


def test_review_becomes_stale_when_its_source_sentence_changes(session: ReviewSession, tmp_path):
    apply_edits(session, 1, Reject(cause=RejectionCause.TRANSLATION))
    assert read_labels(build_run(tmp_path, modify_row(1, source="Paul flies kites to day")))[1] == []
    run = build_run(tmp_path, modify_row(1, source="Paul steals deer today", sense="steal.01"))
    assert read_labels(run)[1][0] == "steal.01 vole"
    assert [pair_index for _, pair_index in ReviewSession(run).revision_index.get_stale_reviews()] == [1]


@pytest.mark.parametrize(
    ("text", "expected", "unresolved"),
    [
        ("Anna dérobe vélos rouges", ["steal.01 dérobe*", "ARG0 Anna*", "ARG1 vélos*"], None),
        ("Anna vole un vélo rouge", ["steal.01 vole*", "ARG0 Anna*", "ARG1 vélo*"], None),
        ("Anna a dérobé vélos rouges", ["steal.01 dérobé*", "ARG0 Anna*", "ARG1 vélos*"], None),
        ("Vélos rouges , Anna les vole", ["steal.01 vole*", "ARG0 Anna*", "ARG1 Vélos*"], None),
        ("Anna vole rapidement des bicyclettes", ["steal.01 vole*", "ARG0 Anna*"], "ARG1"),
        ("Deux bicyclettes furent dérobées", [], "steal.01, ARG0, ARG1"),
        ("Elle a dérobé deux bicyclettes", [], "steal.01, ARG0, ARG1"),
    ],
)
def test_retranslation_moves_decisions_or_names_those_to_resolve(session: ReviewSession, text, expected, unresolved):
    message = apply_edits(session, 0, Accept(), SetTranslation(text))
    assert read_labels(session.run, validated=True) == ([expected] if expected else [])
    assert message == (unresolved and f"To resolve: {unresolved}.")


def test_span_is_remapped_to_the_phrase_that_replaces_it(tmp_path):
    session = ReviewSession(build_run(tmp_path, FRAMENET, "framenet"))
    apply_edits(session, 0, SetTokens((0, 1), (3, 4, 5)), SetTranslation("Ion a vândut doi armăsari foarte vechi"))
    assert read_labels(session.run, validated=True) == [["Commerce_sell vândut*", "Goods doi armăsari foarte vechi*"]]


def test_decisions_are_remapped_by_character_offsets_after_retokenization():
    projected = project(
        build_pair(build_sentence("love the idea", build_proposition(0, "love.01", ARG1=2)), "aime l'idée", "0-0 2-1")
    )
    review, scheme = (
        SentenceReview.create_empty("ana", projected),
        LabelScheme("propbank", has_heads=True, has_spans=False),
    )
    review = apply_label_edit(review, overlay_review(projected, review, "propbank"), Rename((0, 0), "ARG2"), scheme)
    retokenized = Sentence("s", "aime l'idée", ("aime", "l'", "idée"), (0, 5, 7), (4, 7, 11))
    reprojected = project(build_pair(projected.source, retokenized, "0-0 2-2"))
    assert format_labels(build_reviewed_sentence(overlay_review(reprojected, review, "propbank"))) == [
        "love.01 aime*",
        "ARG2 idée*",
    ]


def test_review_of_a_changed_sentence_is_stale_until_resolved(session: ReviewSession, tmp_path, caplog):
    apply_edits(session, 1, Rename((0,), "steal.01"), Accept())
    run = build_run(tmp_path, modify_row(1, target="Hier Paul vole cerfs", links="0-1 1-2"))
    assert read_labels(run)[1] == ["fly.01 vole", "ARG0 Paul"]
    assert "stored but not applied" in caplog.text
    session = ReviewSession(run)
    [(stale_review, pair_index)] = session.revision_index.get_stale_reviews()
    assert "To resolve: ARGM-LOC" in apply_edits(
        session, pair_index, ResolveStaleReview(stale_review.review_id, apply_decisions=True)
    )
    assert (read_labels(run)[1], session.revision_index.get_stale_reviews()) == (["steal.01 vole*", "ARG0 Paul*"], [])
    assert read_labels(build_run(tmp_path))[1] == ["steal.01 vole*", "ARG0 Paul*", "ARGM-LOC aujourd'hui*"]


def test_decisions_on_a_deleted_pair_cannot_be_applied_to_its_successor(session: ReviewSession, tmp_path):
    apply_edits(session, 3, Accept())
    session = ReviewSession(build_run(tmp_path, [*PROPBANK[:3], PROPBANK[4]]))
    [(stale_review, pair_index)] = session.revision_index.get_stale_reviews()
    with pytest.raises(RolecastError, match="a pair that was removed"):
        apply_edits(session, pair_index, ResolveStaleReview(stale_review.review_id, apply_decisions=True))
    apply_edits(session, pair_index, ResolveStaleReview(stale_review.review_id, apply_decisions=False))
    assert (read_labels(session.run)[3], session.revision_index.get_stale_reviews()) == (
        ["eat.01 mangent", "ARG0 Chats"],
        [],
    )


def test_pair_edits_reproject_labels_and_preserve_decisions(session: ReviewSession):
    apply_edits(session, 4, Rename((0, 0), "ARG2"), ToggleLink(2, 2))
    assert read_labels(session.run)[4] == ["eat.01 mangent*", "ARG2 Chats*", "ARG1 poisson"]
    apply_edits(session, 4, SetTranslation("Les Chats mangent d'un poisson ."))
    assert read_labels(session.run)[4] == ["eat.01 mangent*", "ARG2 Chats*", "ARG1 poisson"]
    assert list(read_reviewed_corpus(session.run))[4].words == ("Les", "Chats", "mangent", "d'un", "poisson", ".")
    apply_edits(session, 4, Undo(), Undo(), Undo())
    assert read_labels(session.run)[4] == ["eat.01 mangent", "ARG0 Chats"]
    with pytest.raises(RolecastError, match="nothing to undo"):
        apply_edits(session, 4, Undo())


def test_reprojection_preserves_labels_from_corpus_level_models():
    source = build_sentence("cats eat fish daily", build_proposition(1, "eat.01", ARG0=0, ARG1=2))
    projected = project(build_pair(source, "chats mangent poisson souvent", "0-0 1-1"), "direct")
    [original] = projected.target.propositions
    added = (
        Argument(role, head, provenance=Provenance("labeller", 0.6)) for role, head in (("ARG2", 2), ("ARGM-TMP", 3))
    )
    refined = replace(original, sense="dine.01", arguments=(*original.arguments, *added))
    projected = replace(projected, target=replace(projected.target, propositions=(refined,)))
    reprojected = reproject_pair(
        projected, build_pair(source, "les chats mangent poisson souvent", "0-1 1-2 2-3"), "direct", "propbank"
    )
    assert format_labels(reprojected.target) == ["dine.01 mangent", "ARG0 chats", "ARGM-TMP souvent", "ARG1 poisson"]
    assert (len(projected.drops), reprojected.drops) == (1, ())


def test_edit_with_an_outdated_version_raises_a_conflict(session: ReviewSession):
    second_session, version = ReviewSession(session.run), session.get_pair_state(0, "ana").version
    apply_edits(session, 0, Reject((0, 0)))
    for stale_session in (session, second_session):
        with pytest.raises(ConflictError):
            stale_session.submit_edit(0, "ana", version, Accept())
    assert read_labels(session.run)[0] == ["steal.01 vole", "ARG1 vélos"]


def test_both_reviews_are_stored_and_a_disputed_label_is_not_validated(session: ReviewSession):
    apply_edits(session, 1, Rename((0,), "steal.01"), Rename((0, 1), "ARGM-TMP"), Accept())
    apply_edits(session, 1, Rename((0,), "steal.01"), Reject((0, 1)), Accept(), reviewer="bob")
    assert session.compute_summary().agreement == {("ana", "bob"): Agreement(2, 1)}
    session.set_rules_enabled([Rule(RuleAction.ROLE, ("role",), ("ARGM-LOC",), "ARG4")], True, "ana")
    assert read_labels(session.run)[1] == ["steal.01 vole*", "ARG0 Paul*", "ARGM-LOC aujourd'hui"]
    assert read_labels(session.run)[2][-1] == "ARG4 aujourd'hui"
    assert read_labels(session.run, reviewer="bob")[1] == ["steal.01 vole*", "ARG0 Paul*"]
    apply_edits(session, 1, SettleDispute("ana"), reviewer="bob")
    assert session.compute_summary().agreement == {("ana", "bob"): Agreement(2, 1)}
    assert read_labels(session.run, validated=True) == [["steal.01 vole*", "ARG0 Paul*", "ARGM-TMP aujourd'hui*"]]
    apply_edits(session, 1, Rename((0, 0), "ARG2"))  # A later edit by a settled reviewer is not lost.
    assert is_disputed(session.revision_index.get_effective_reviews(1))


def test_settlement_retains_the_other_reviewers_undisputed_work(session: ReviewSession):
    apply_edits(session, 1, Rename((0, 1), "ARGM-TMP"))
    edits = SetTranslation("Paul vole cerfs aujourd'hui ."), Add("ARG1", (2,), 0), Reject((0, 1)), Accept()
    apply_edits(session, 1, *edits, SettleDispute("ana"), reviewer="bob")
    [sentence] = read_reviewed_corpus(session.run, validated=True)
    assert format_labels(sentence) == ["fly.01 vole*", "ARG0 Paul*", "ARGM-TMP aujourd'hui*", "ARG1 cerfs*"]
    assert (sentence.words[-1], sentence.coverage) == (".", Coverage.FULL)


def test_conceding_after_seeing_a_dispute_does_not_raise_agreement(session: ReviewSession):
    apply_edits(session, 1, Rename((0, 1), "ARGM-TMP"), Accept())
    apply_edits(session, 1, Accept(), Rename((0, 1), "ARGM-TMP"), reviewer="bob")
    assert not is_disputed(session.revision_index.get_effective_reviews(1))
    assert session.compute_summary().agreement == {("ana", "bob"): Agreement(2, 1)}


def test_audit_does_not_depend_on_who_saved_last(session: ReviewSession):
    pair_index = next(session.index.iter_audit_order())
    apply_edits(session, pair_index, Accept())
    apply_edits(session, pair_index, Reject(), reviewer="bob")
    assert session.compute_summary().audit.precision == 50
    apply_edits(session, pair_index, SettleDispute("ana"), reviewer="eve")
    assert session.compute_summary().audit.precision == 100


def test_redo_survives_a_restart_until_the_next_edit(session: ReviewSession):
    apply_edits(session, 0, Reject((0, 0)), ToggleLink(3, 3), Undo(), Undo())
    assert apply_edits(ReviewSession(session.run), 0, Redo(), Redo()) == "Redone: linked “bikes” and “rouges”."
    session.load_changes()
    with pytest.raises(RolecastError, match="nothing to redo"):
        apply_edits(session, 0, Undo(), Accept(), Redo())


def test_relinked_argument_does_not_duplicate_the_accepted_one(session: ReviewSession):
    apply_edits(session, 0, Accept((0, 1)), ToggleLink(3, 2), ToggleLink(3, 3))
    assert read_labels(session.run)[0] == ["steal.01 vole*", "ARG0 Anna", "ARG1 vélos*"]


@pytest.mark.parametrize(
    ("edit", "counts"), [(SetHead((0, 1), 3), Agreement(2, 1)), (SetHead((0,), 3), Agreement(0, 3))]
)
def test_moved_label_counts_as_one_dispute(session: ReviewSession, edit, counts):
    apply_edits(session, 0, edit, Accept())
    apply_edits(session, 0, Accept(), reviewer="bob")
    assert session.compute_summary().agreement == {("ana", "bob"): counts}


def test_different_translation_edits_count_as_a_dispute(session: ReviewSession):
    apply_edits(session, 0, SetTranslation("Anna vole vélos rouges ."), Accept())
    apply_edits(session, 0, SetTranslation("Anna vole vélos bleus"), Accept(), reviewer="bob")
    assert session.compute_summary().agreement == {("ana", "bob"): Agreement(3, 1)}
    assert list(ReviewedRun(session.run).iter_gold_and_predicted()) == []


def test_link_edit_does_not_override_another_reviewers_translation(session: ReviewSession):
    apply_edits(session, 4, SetTranslation("Les Chats mangent poisson souvent"))
    apply_edits(session, 4, ToggleLink(2, 2), Accept((0, 1)), reviewer="bob")
    assert list(read_reviewed_corpus(session.run))[4].text == "Les Chats mangent poisson souvent"
    assert read_labels(session.run)[4] == ["eat.01 mangent*", "ARG0 Chats", "ARG1 poisson*"]


def test_accepting_an_argument_cannot_give_a_token_two_rolesets(session: ReviewSession):
    apply_edits(session, 0, Reject((0,)), Add("rob.01", (1,)))
    with pytest.raises(RolecastError, match=r"already has the roleset rob\.01"):
        apply_edits(session, 0, Accept((0, 0)))


def test_audit_counts_only_a_finished_prefix_of_its_order(session: ReviewSession):
    first, second, _, fourth, _ = session.index.iter_audit_order()
    for pair_index in (second, fourth):
        apply_edits(session, pair_index, Accept())
    assert session.compute_summary().audit is None
    apply_edits(session, first, Reject())
    label_counts = [len(format_labels(sampled.target)) for sampled in session.get_pairs([first, second])]
    audit = session.compute_summary().audit
    assert audit[:3] == (2, sum(label_counts), 100 * (label_counts[1] / sum(label_counts)))
    assert ReviewedRun(session.run).compute_summary().audit == audit


def test_wilson_interval_widens_when_errors_cluster():
    assert estimate_precision([(1, 1)] * 80 + [(0, 1)] * 20)[2:] == pytest.approx((80, 71.1, 86.7), abs=0.1)
    assert estimate_precision([(10, 10)] * 8 + [(0, 10)] * 2).lower_bound < 50


def test_editing_bio_spans_and_unexpressed_frame_elements(tmp_path):
    rows = [("Ion saw Rome", "Ion vit Rome", "0-0", None, {"PER": (0, 1)}), ("See Rome", "Vois Rome", "", None, {})]
    span_session = ReviewSession(build_run(tmp_path / "spans", rows, None))
    apply_edits(span_session, 0, Add("LOC", (2,)), Accept())
    apply_edits(span_session, 1, Add("LOC", (1,)))
    assert read_labels(span_session.run, validated=True) == [["PER Ion*", "LOC Rome*"], ["LOC Rome*"]]
    frame_session = ReviewSession(build_run(tmp_path / "frames", FRAMENET, "framenet"))
    apply_edits(frame_session, 0, Add("Buyer", (), 0, "INI"), Add("Giving", (2,)))
    selling, giving = next(iter(read_reviewed_corpus(frame_session.run))).propositions
    assert (selling.arguments[-1].null_kind, giving.sense) == ("INI", "Giving")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Add("rob.01", (1,)), "already has the roleset"),
        (Add("ARG0", (0,), 0), "already on these tokens"),
        (Add("rob.01", ()), "requires at least one token"),
        (SetHead((0, 0), 9), "only 4 tokens"),
        (Accept((0, 7)), "no such label"),
        (SetTranslation(" "), "from 1 to"),
    ],
)
def test_invalid_edit_is_rejected(session: ReviewSession, edit, message):
    with pytest.raises(RolecastError, match=message):
        apply_edits(session, 0, edit)
    assert not open_decision_store(session.run).path.exists()


def test_later_or_malformed_store_is_rejected_and_not_modified(session: ReviewSession):
    apply_edits(session, 0, Accept())
    path = open_decision_store(session.run).path
    sqlite3.connect(path).execute("PRAGMA user_version = 3").connection.close()
    with pytest.raises(RolecastError, match="later Rolecast"):
        ReviewSession(session.run)
    path.write_bytes(b"not a database" * 20)
    with pytest.raises(RolecastError, match="cannot be read"):
        ReviewSession(session.run)
    assert path.read_bytes() == b"not a database" * 20


TOKEN = st.integers(0, 4)
PATH = st.one_of(st.tuples(st.integers(0, 1)), st.tuples(st.integers(0, 1), st.integers(0, 2)))
NAME = st.sampled_from(["ARG0", "ARG1"])
EDITS = st.lists(
    st.one_of(
        *(st.builds(edit_type, st.none() | PATH) for edit_type in (Accept, Reject, Reopen)),
        st.builds(Rename, PATH, NAME),
        st.builds(SetHead, PATH, TOKEN),
        st.builds(SetTokens, PATH, st.tuples(TOKEN)),
        st.builds(Add, NAME, st.tuples(TOKEN), st.none() | st.just(0)),
    ),
    max_size=8,
)


def build_review(projected, edits, reviewer, inventory):
    review = SentenceReview.create_empty(reviewer, projected)
    for edit in edits:
        try:
            review = apply_label_edit(
                review, overlay_review(projected, review, inventory), edit, LabelScheme(inventory, True, False)
            )
        except RolecastError:
            continue
    return review


def get_validated_labels(projected, review, inventory):
    """Return the validated labels as (anchor, name, head), with a head of -1 for a predicate."""
    predicates = build_reviewed_sentence(overlay_review(projected, review, inventory), validated=True).propositions
    arguments = (
        (predicate.anchor, f"{predicate.sense} {argument.role}", argument.head)
        for predicate in predicates
        for argument in predicate.arguments
    )
    return sorted([*((predicate.anchor, predicate.sense, -1) for predicate in predicates), *arguments])


@given(EDITS, EDITS, st.sampled_from(["propbank", "framenet"]))
def test_arbitrary_edits_survive_reruns_and_merge_consistently(ana_edits, bob_edits, inventory):
    source = build_sentence(
        "a b c d e", build_proposition(1, "b.01", ARG0=0, ARG1=2), build_proposition(3, "d.01", ARG0=0)
    )
    projected = project(build_pair(source, "v w x y z", "0-0 1-1 2-2 3-3"), "direct")
    ana_review, bob_review = (
        build_review(projected, ana_edits, "ana", inventory),
        build_review(projected, bob_edits, "bob", inventory),
    )
    ana_labels = get_validated_labels(projected, ana_review, inventory)
    for links in ("", "0-4 1-3 2-0 3-1"):
        assert (
            get_validated_labels(project(build_pair(source, "v w x y z", links), "direct"), ana_review, inventory)
            == ana_labels
        )
    copied_review = replace(ana_review, reviewer="bob")
    assert not is_disputed([ana_review, copied_review])
    assert get_validated_labels(projected, merge_reviews([ana_review, copied_review]), inventory) == ana_labels
    merged_labels, bob_labels = (
        get_validated_labels(projected, merge_reviews([ana_review, bob_review]), inventory),
        get_validated_labels(projected, bob_review, inventory),
    )
    assert (
        set(ana_labels) & set(bob_labels) & {label for label in ana_labels if label[2] < 0}
        <= set(merged_labels)
        <= {*ana_labels, *bob_labels}
    )
    assert len(set(merged_labels)) == len(merged_labels)
