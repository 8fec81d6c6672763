"""Browser tests that the page loses no decision, hides no pair and validates no invalid label."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from reviewed_runs import DIAGONAL, PROPBANK, apply_edits, build_run, format_labels, read_labels, save_inventory

import rolecast
from rolecast.annotations.edits import Accept, Reject, Rename
from rolecast.annotations.rules import Rule
from rolecast.annotations.rules.actions import RuleAction
from rolecast.execution.shards import read_shard, write_shard
from rolecast.model import Pair
from rolecast.model.pairs import SentenceLinkInfo
from rolecast.review_server.session import ReviewSession

# Presses `n` until the queue ends, and returns the address's pair and label at each step.
WALK_QUEUE = """async () => {
  const visited = [], getField = (name) => new URLSearchParams(location.hash.slice(1)).get(name);
  document.getElementById("toast").textContent = "";
  while (!document.getElementById("toast").textContent.includes("end of the queue")) {
    visited.push(`${getField("pair")} ${getField("label")}`);
    const idle = new Promise((resolve) => document.addEventListener("idle", resolve, { once: true }));
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
    await idle;
  }
  return visited;
}"""
SELLING = (
    "Yesterday Ann sold Bob a bike",
    "Hier Anne a vendu un vélo à Bob",
    "0-0 1-1 2-3 3-7 4-4 5-5",
    "sell.01",
    {"ARGM-TMP": (0, 1), "ARG0": (1, 2), "ARG2": (3, 4), "ARG1": (4, 6)},
    2,
)


def test_every_queue_shows_each_of_its_items_once(tmp_path, serve, open_tab):
    rows = [(f"Al flies {n}", f"Al dérobé {n}", f"0-0 1-1:0.{60 + n % 7}", "fly.01", {"ARG0": 0}) for n in range(43)]
    session = ReviewSession(build_run(tmp_path, [(source + " old", *rest) for source, *rest in rows[:2]] + rows[2:]))
    for pair_index in range(4):
        apply_edits(session, pair_index, Accept(), reviewer="bob")
        apply_edits(session, pair_index, Reject((0,)), reviewer="eve")
    run = build_run(tmp_path, rows)
    tab = open_tab(serve(run) + "#lemma=DEROBE&sense=fly.*")
    all_pairs = range(1, 44)
    expected = {"uncertain": all_pairs, "corpus": all_pairs, "reviewed": [3, 4], "disputed": [3, 4], "changed": [1, 2]}
    for name, pair_numbers in (expected | {"labels": all_pairs, "audit": all_pairs}).items():
        if name == "labels":
            tab.page.get_by_label("Role").fill("a0")
            tab.press_keys("Enter")
        tab.select_queue(name)
        label_id = "0.0" if name == "labels" else "0"
        visited = tab.page.evaluate(WALK_QUEUE)
        assert sorted(int(item.split()[0]) for item in visited) == list(pair_numbers), name
        assert name == "audit" or {item.split()[1] for item in visited} == {label_id}


def test_counts_follow_decisions_and_the_address_restores_the_view(tmp_path, serve, open_tab):
    tab = open_tab(serve(build_run(tmp_path)))
    assert tab.get_text("#queue-status") == "5 pairs left"
    tab.press_keys("Enter n j")
    assert tab.get_text("#queue-status") == "4 pairs left, 1 finished"
    selection = tab.get_text("#pair-name"), tab.get_text("#label-details")
    tab.press_keys("S")
    tab.page.reload()
    expect(tab.page.locator("#summary-body")).to_contain_text("ana")
    tab.page.go_back()
    expect(tab.page.locator("#pair-name")).to_have_text(selection[0])
    tab.wait_until_idle()
    assert tab.get_text("#label-details") == selection[1]
    tab.press_keys("n")
    assert tab.page.locator("#queue li").nth(2).get_attribute("aria-current")


def test_label_queue_opens_the_next_label_after_a_decision(tmp_path, serve, open_tab):
    tab = open_tab(serve(build_run(tmp_path)) + "#name=labels&text=Chats")
    assert tab.get_text("#queue-status") == "2 labels left"
    first_label = tab.get_text('.row[aria-selected="true"] .name')
    tab.submit_dialog("r", {"eat.01": "dine.01", "ARG0": "ARG2"}[first_label])
    assert {first_label, tab.get_text('.row[aria-selected="true"] .name')} == {"eat.01", "ARG0"}
    tab.press_keys("a")
    assert tab.get_text("#queue-status") == "0 labels left"
    tab.press_keys("u u")
    assert tab.get_text('.row[aria-selected="true"] .name') == first_label
    tab.press_keys("n")
    assert tab.get_text('.row[aria-selected="true"] .name') != first_label


def test_decisions_follow_their_words_through_translation_edits(tmp_path, serve, open_tab):
    run = build_run(tmp_path, [SELLING])
    tab = open_tab(serve(run) + "#name=corpus")
    tab.press_keys("Enter")
    tab.submit_dialog("t", "Anne a vendu à Bob un vélo hier")
    arguments = ["ARG0 Anne accepted", "ARG2 Bob accepted", "ARG1 un vélo accepted", "ARGM-TMP hier accepted"]
    tab.assert_rows("sell.01 vendu accepted", *arguments)

    tab.page.route("**/api/pairs/0?*", lambda route: route.abort(), times=1)
    tab.submit_dialog("t", "Anne vient de céder à Bob un vélo hier")
    assert "not responding" in tab.get_text("#editor-error")
    assert tab.page.locator("#editor-input").input_value() == "Anne vient de céder à Bob un vélo hier"
    tab.close_dialog("Enter")
    tab.assert_rows("sell.01 ? unresolved", *arguments)
    tab.press_keys("Enter")
    assert "before you accept the pair: sell.01" in tab.get_text("#toast")
    tab.locate_token(3).click()
    tab.press_keys("m Enter")
    assert read_labels(run) == [["sell.01 céder*", "ARGM-TMP hier*", "ARG0 Anne*", "ARG2 Bob*", "ARG1 un vélo*"]]


def test_frame_change_maps_elements_and_blocks_the_pair_until_the_rest_are_resolved(tmp_path, serve, open_tab):
    roles = {"Cognizer": (0, 1), "Evaluee": (2, 3), "Judgment": (3, 4)}
    run = build_run(
        tmp_path, [("Ion finds Ana kind", "Ion trouve Ana gentille", DIAGONAL, "Regard", roles)], "framenet"
    )
    frames = {
        "Regard": "Cognizer Evaluee Judgment",
        "Opinion": "Cognizer Opinion Topic",
        "Rating": "Cognizer Item Judgment",
    }
    tab = open_tab(serve(run, save_inventory(tmp_path, "framenet", frames)))
    tab.submit_dialog("r", "Rating")
    tab.assert_rows("Rating trouve corrected", "Cognizer Ion open", "Item Ana derived", "Judgment gentille open")
    tab.submit_dialog("r", "Opinion")
    tab.press_keys("Enter")
    assert "Resolve these labels" in tab.get_text("#toast")
    assert read_labels(run) == [["Opinion trouve*", "Cognizer Ion"]]
    tab.submit_dialog("r", "topic")
    tab.press_keys("j x Enter")
    assert read_labels(run, validated=True) == [["Opinion trouve*", "Cognizer Ion*", "Topic Ana*"]]


def test_invalid_labels_need_a_second_step(tmp_path, serve, open_tab):
    run = build_run(tmp_path, [SELLING])
    tab = open_tab(serve(run, save_inventory(tmp_path, "propbank", {"sell.01": "ARG0 ARG1 ARG2 ARG3"})))
    original_labels = read_labels(run)
    for keys, name, problem in (
        ("", "sel.01", "no roleset sel.01"),
        ("j", "ARG5", "no role ARG5"),
        ("", "A0", "ARG0 more than once"),
    ):
        tab.press_keys(keys)
        tab.submit_dialog("r", name)
        assert problem in tab.get_text("#problems")
        tab.close_dialog("Enter")
    tab.locate_token(3).click()
    tab.press_keys("m")
    assert "covers its own predicate" in tab.get_text("#problems")
    tab.close_dialog("Escape")
    for name, message in (("_", "is not a name"), ("ARG 1", "cannot contain spaces")):
        tab.submit_dialog("r", name)
        assert (message in tab.get_text("#picker-error"), tab.page.locator("#picker-input").input_value()) == (
            True,
            name,
        )
        tab.close_dialog("Escape")
    assert read_labels(run) == original_labels
    tab.submit_dialog("r", "ARG5")
    tab.close_dialog("y")
    tab.submit_dialog("r", "a3")
    assert read_labels(run, validated=True) == [["sell.01 vendu*", "ARG3 Hier*"]]


def test_rule_is_limited_to_its_verb_and_shows_its_total(tmp_path, serve, open_tab):
    session = ReviewSession(build_run(tmp_path, [PROPBANK[1]] * 40 + [PROPBANK[4]] * 9))
    for pair_index in range(3):
        apply_edits(session, pair_index, Rename((0, 0), "ARG1"))
    apply_edits(session, 3, Accept((0, 0)))
    tab = open_tab(serve(session.run) + "#view=rules")
    expect(tab.page.locator(".rule summary > *")).to_have_text(
        [
            "Change the role to ARG1 where the role is ARG0 and the predicate is “vole”.",
            "3 for",
            "1 against",
            "36 labels",
        ]
    )
    tab.page.locator(".rule input").check()
    expect(tab.page.locator("#rules-status")).to_contain_text("1 of")
    assert sum("ARG1 Paul" in labels for labels in read_labels(session.run)) == 36
    tab.press_keys("V")
    tab.page.get_by_label("Method").select_option("rule")
    tab.wait_until_idle()
    assert tab.get_text('.row[aria-selected="true"] .status') == "§ rule"
    assert len(tab.page.evaluate(WALK_QUEUE)) == 36


def test_merged_sentences_have_one_notice_and_a_filter(tmp_path, serve, open_tab):
    run = build_run(tmp_path, PROPBANK[:3])
    [shard_path] = run.shard_paths
    links = (SentenceLinkInfo(source_ids, ("t",), 0.9) for source_ids in (("a",), ("b", "c"), ()))
    pairs = [replace(pair, sentence_link=link) for pair, link in zip(read_shard(shard_path, Pair), links, strict=True)]
    write_shard(shard_path, pairs)
    tab = open_tab(serve(run) + "#pair=1")
    expect(tab.page.get_by_text("(confidence 0.90)")).to_have_count(0)
    tab.select_queue("corpus")
    tab.page.get_by_label("Drop reason").select_option("merged or unmatched sentence")
    tab.wait_until_idle()
    expect(tab.page.get_by_text("2 source sentences are translated as 1 (confidence 0.90).")).to_be_visible()
    assert [position.split()[0] for position in tab.page.evaluate(WALK_QUEUE)] == ["2", "3"]
    expect(tab.page.get_by_text("This sentence has no counterpart in the source")).to_be_visible()


def test_third_reviewer_settles_only_the_dispute(tmp_path, serve, open_tab):
    session = ReviewSession(build_run(tmp_path))
    apply_edits(session, 1, Rename((0,), "rob.01"), Accept((0, 0)), Rename((0, 1), "ARGM-TMP"), reviewer="bob")
    apply_edits(session, 1, Rename((0,), "steal.01"), Accept((0, 0)), reviewer="eve")
    session.set_rules_enabled([Rule(RuleAction.SENSE, ("sense",), ("fly.01",), "glide.01")], True, "bob")
    url = serve(session.run)
    tab = open_tab(url + "#name=corpus&pair=2")
    assert tab.get_text("#notices") == ""
    tab.assert_rows("fly.01 vole open", "ARG0 Paul open", "ARGM-LOC aujourd'hui open")
    assert [labels[0] for labels in read_labels(session.run)[1:3]] == ["fly.01 vole", "glide.01 vole"]
    tab.select_queue("disputed")
    expect(tab.page.locator(".notice b")).to_have_text(["bob disagrees with eve.", "eve disagrees with bob."])
    tab.page.get_by_text("Settle as eve decided").dblclick()
    tab.wait_until_idle()
    assert read_labels(session.run, validated=True) == [["steal.01 vole*", "ARG0 Paul*", "ARGM-TMP aujourd'hui*"]]
    tab.press_keys("S")
    expect(tab.page.locator("#summary tr", has_text=" and ")).to_have_text(["bob and eve2\n150.0%"])

    with tab.page.expect_navigation():
        tab.page.keyboard.press("W")
        tab.page.locator("#editor-input").fill("bob")
        tab.page.keyboard.press("Enter")
    new_tab = open_tab(url + "#name=corpus&pair=2")
    assert new_tab.get_text("#reviewer").startswith("Reviewer: bob")
    assert new_tab.get_text(".notice b") == "ana has settled this pair. Exports have their version."


def test_buttons_do_what_they_say(tmp_path, serve, open_tab):
    tab = open_tab(serve(build_run(tmp_path)) + "#name=corpus")
    tab.locate_command("acceptLabel").dblclick()
    tab.wait_until_idle()
    tab.assert_rows("steal.01 vole accepted", "ARG0 Anna open", "ARG1 vélos open")
    tab.press_keys("j r")
    expect(tab.page.locator('#picker [aria-selected="true"] b')).to_have_text("ARG1")
    tab.close_dialog("Escape")

    tab.press_keys("x k k")
    tab.submit_dialog("r", "rob.01")
    tab.submit_dialog("o", "only")
    tab.assert_rows("steal.01 vole open", "ARG0 Anna open", "ARG1 vélos rejected")
    tab.press_keys("u u")
    assert tab.get_text("#toast") == "Undone: corrected rob.01 “vole”."
    tab.press_keys("U")
    assert tab.get_text("#toast") == "Redone: corrected rob.01 “vole”."
    tab.assert_rows("rob.01 vole corrected", "ARG0 Anna open", "ARG1 vélos rejected")

    tab.locate_token(0, "source").click()
    for token, caption in ((0, "Remove link"), (1, "Add link")):
        tab.locate_token(token).click()
        assert tab.get_text('[data-command="toggleLink"]').startswith(caption)

    with tab.page.expect_download() as download:
        tab.submit_dialog("E", "conll09, all")
    assert download.value.suggested_filename.startswith("corpus.")
    assert "conll09 does not store" in tab.get_text("#export-losses")
    assert "Validated in review: 1 of" in tab.get_text("#export-statement")


def test_restored_predicate_has_its_arguments_and_its_source(tmp_path, serve, open_tab):
    run = build_run(tmp_path, [(*PROPBANK[0][:2], "0-0 2-3 3-2", *PROPBANK[0][3:])])
    tab = open_tab(serve(run))
    tab.assert_rows("steal.01 steals unprojected")
    tab.press_keys("j")
    tab.locate_token(1).click()
    tab.click_command("moveLabel")
    tab.assert_rows("steal.01 vole added", "ARG0 Anna derived", "ARG1 vélos derived")
    [sentence] = rolecast.read(run)
    assert format_labels(sentence) == ["steal.01 vole*", "ARG0 Anna", "ARG1 vélos"]
    assert all(label.provenance.source for label in sentence.propositions[0].labels)
    tab.press_keys("x")
    tab.assert_rows("steal.01 steals unprojected")


@pytest.mark.parametrize("word", ["bicyclette", "אופניים"])
def test_long_pair_fits_the_window_and_marks_partners(tmp_path, serve, open_tab, word):
    links = " ".join(f"{token}-{119 - token}" for token in range(120))
    row = (" ".join(["bicycle"] * 120), " ".join([word] * 120), links, "ride.01", {"ARG1": (2, 30)})
    tab = open_tab(serve(build_run(tmp_path, [row, row], skip_language_check=True)))
    tab.press_keys("n")
    tab.locate_token(3).click()
    partner = tab.page.locator("#drawing .partner")
    assert partner.get_attribute("data-token") == "116"
    for locator in (partner, tab.locate_token(3), tab.page.locator("#label-headings"), tab.page.locator("#legend")):
        expect(locator).to_be_in_viewport(ratio=0.99)
    panes = tab.page.locator("#pair, .wrapped-side")
    assert panes.evaluate_all("panes => panes.every(pane => pane.scrollWidth <= pane.clientWidth)")


def test_page_needs_the_printed_token(tmp_path, command_factory, open_tab, browser_context):
    _, url = command_factory(build_run(tmp_path))
    address, _, token = url.partition("?token=")
    assert len(token) > 40
    assert browser_context.new_page().goto(address).status == 401
    tab = open_tab(url + "#name=corpus&pair=3")
    assert (tab.get_text("#pair-name"), token in tab.page.url) == ("Pair 3", False)


def test_lexicon_decision_with_an_exception_is_one_undoable_step(tmp_path, serve, open_tab):
    run = build_run(tmp_path)
    tab = open_tab(serve(run) + "#view=lexicon&entry=vole")
    original_labels = read_labels(run)
    expect(tab.page.locator("#entries bdi")).to_have_count(2)
    tab.press_keys("j")
    expect(tab.page.locator(".group-name")).to_have_text(
        [
            "All senses",
            "fly.01",
            "ARG0",
            "steal.01",
        ]
    )
    tab.page.locator(".line", has_text="Paul").get_by_role("checkbox").uncheck()
    tab.wait_until_idle()
    tab.submit_dialog("r", "steal.01")
    assert tab.get_text('.lexicon-group[aria-selected="true"] small') == "→ steal.01, 1 exception"
    assert [labels[0] for labels in read_labels(run)[1:4]] == ["fly.01 vole", "steal.01 vole", "steal.01 vole"]
    tab.press_keys("j c")
    tab.page.locator("#role-fields select").select_option("ARG1")
    tab.page.locator("#role-editor .primary").click()
    expect(tab.page.locator(".line .tag", has_text="ARG1")).to_have_count(3)
    tab.wait_until_idle()
    tab.page.locator(".line", has_text="Marc").get_by_role("button").click()
    tab.wait_until_idle()
    tab.assert_rows("steal.01 vole group", "ARG1 Marc group", "ARGM-LOC aujourd'hui open")
    tab.press_keys("u u")
    assert (tab.get_text("#toast"), read_labels(run)) == (
        "Undone: → steal.01, 1 exception for “vole” as fly.01.",
        original_labels,
    )
    tab.press_keys("U")
    assert read_labels(run)[2][:2] == ["steal.01 vole", "ARG0 Marc"]
