"""End-to-end tests of the review page in Chromium, with keyboard and mouse."""

import signal

from playwright.sync_api import expect
from reviewed_runs import FRAMENET, PROPBANK, build_run, format_labels

from rolecast.formats import read_corpus
from rolecast.inventory import Inventory, LexicalUnit, Role, Sense


def test_propbank_review_with_keyboard(tmp_path, command_factory, open_tab):
    steal = Sense(
        "steal.01",
        "take unlawfully",
        (Role("ARG0", True, "thief"), Role("ARG1", True, "")),
        (LexicalUnit("steal", "VERB"),),
    )
    eat = Sense("eat.01", "", (Role("ARG0", True, ""), Role("ARG1", True, "")), ())
    Inventory("propbank", None, [steal, eat]).save(tmp_path / "frames.json")
    run = build_run(tmp_path)
    server, url = command_factory(run, "--inventory", tmp_path / "frames.json")
    tab = open_tab(url + "#name=corpus&pair=5")
    page = tab.page

    tab.assert_rows("eat.01 mangent open", "ARG0 Chats open", "ARG1 fish unprojected")
    tab.press_keys("a j")
    expect(page.locator("#label-details")).to_contain_text("argument has no link")
    tab.press_keys(". ArrowRight ArrowRight ArrowRight l")
    tab.assert_rows("eat.01 mangent accepted", "ARG0 Chats open", "ARG1 poisson open")
    tab.submit_dialog("t", "Les Chats mangent poisson")
    expect(page.locator("#target-text")).to_have_text("Les Chats mangent poisson")
    tab.press_keys("ArrowLeft ArrowLeft h")
    tab.assert_rows("eat.01 mangent accepted", "ARG0 Les corrected", "ARG1 poisson open")
    tab.press_keys("u Enter")
    tab.submit_dialog("G", "1")
    tab.press_keys("u")
    tab.assert_rows("eat.01 mangent accepted", "ARG0 Chats open", "ARG1 poisson open")
    tab.press_keys("Enter")
    tab.submit_dialog("G", "1")
    tab.press_keys("ArrowRight ArrowRight ArrowRight")
    tab.submit_dialog("v", "red.01")
    tab.close_dialog("y")
    tab.assert_rows("steal.01 vole open", "ARG0 Anna open", "ARG1 vélos open", "red.01 rouges added")
    tab.press_keys("x")
    tab.assert_rows("steal.01 vole open", "ARG0 Anna open", "ARG1 vélos open")
    tab.submit_dialog("X", "transl")

    for _ in range(2):
        tab.submit_dialog("r", "stea")
        tab.press_keys("j j 3 k k ArrowRight ArrowRight")
        tab.submit_dialog("g", "ARG1")
        tab.press_keys("Enter")
    tab.submit_dialog("G", "3")
    page.reload()
    tab.wait_until_idle()
    tab.assert_rows(
        "steal.01 vole corrected", "ARG0 Marc accepted", "ARG1 bijoux added", "ARGM-LOC aujourd'hui rejected"
    )
    expect(page.locator(".row").nth(1)).to_contain_text("thief")

    tab.press_keys("R")
    rule = page.locator(".rule", has_text="Change the sense to steal.01")
    rule.locator("summary").press("Enter")
    expect(rule).to_contain_text("2 for")
    expect(rule.locator(".example").first).to_contain_text("Lise vole")
    rule.locator("input").press("Space")
    expect(page.locator("#rules-status")).to_contain_text("1 of")
    tab.press_keys("V /")
    page.keyboard.type("Lise")
    expect(page.locator("#queue-status")).to_have_text("1 pair")
    tab.press_keys("Escape")
    tab.assert_rows("steal.01 vole rule", "ARG0 Lise open", "ARGM-LOC aujourd'hui open")

    with page.expect_download() as download:
        tab.submit_dialog("E", "jsonl, all")
    download.value.save_as(tmp_path / "exported.jsonl")
    assert [format_labels(target) for target in read_corpus(tmp_path / "exported.jsonl")] == [
        [],
        ["steal.01 vole*", "ARG0 Paul*", "ARG1 cerfs*"],
        ["steal.01 vole*", "ARG0 Marc*", "ARG1 bijoux*"],
        ["steal.01 vole", "ARG0 Lise", "ARGM-LOC aujourd'hui"],
        ["eat.01 mangent*", "ARG0 Chats*", "ARG1 poisson*"],
    ]
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0
    page.goto(run.report_path.as_uri())
    expect(page.locator("tr", has_text="Source label").last.locator("td")).to_have_text(["2", "0"])


def test_framenet_review_with_mouse_in_several_scripts(tmp_path, serve, open_tab):
    tab = open_tab(serve(build_run(tmp_path, FRAMENET, "framenet")) + "#name=corpus")
    page = tab.page
    page.locator('#drawing [data-side="source"] .rc-label', has_text="Goods").click()
    tab.locate_token(3).drag_to(tab.locate_token(5))
    tab.click_command("moveLabel")
    tab.locate_token(4).click()
    tab.click_command("toggleTokens")
    page.locator(".row", has_text="Seller").click()
    tab.click_command("rejectLabel:alignment")
    page.locator('[data-command="addArgument"]').click()
    page.locator("#picker li", has_text="Seller").click()
    page.locator("#picker li", has_text="CNI").click()
    tab.wait_until_idle()
    tab.assert_rows(
        "Commerce_sell vândut accepted", "Seller Ion rejected", "Goods doi … bătrâni corrected", "Seller ∅ CNI added"
    )
    tab.click_command("acceptPair")

    assert tab.locate_token(0).bounding_box()["x"] > tab.locate_token(4).bounding_box()["x"]
    expect(page.locator("#target-text")).to_have_attribute("dir", "rtl")
    tab.press_keys("j [ }")
    tab.assert_rows("Ingestion אכלה accepted", "Ingestibles אדום מאוד corrected")
    tab.click_command("nextPair")
    tab.press_keys("j")
    expect(page.locator("#target-text .highlighted")).to_have_text(["林", "檎"])
    tab.click_command("nextPair")
    expect(page.locator("#target-text")).to_have_text(FRAMENET[3][1])
    tab.submit_dialog("r", "<i>")
    tab.press_keys("x Enter L S")
    assert page.locator("body :is(img, script, u, i:not([class]))").count() == 0


def test_two_tabs_two_reviewers_and_a_changed_sentence(tmp_path, serve, open_tab):
    url = serve(build_run(tmp_path))
    first, second = open_tab(url), open_tab(url)
    first.press_keys("j x Enter")
    second.press_keys("a a")
    expect(second.page.locator("#toast")).to_contain_text("changed in another tab")
    second.assert_rows("eat.01 mangent accepted", "ARG0 Chats rejected", "ARG1 fish unprojected")

    with second.page.expect_navigation():
        second.page.keyboard.press("W")
        second.page.locator("#editor-input").fill("Bob")
        second.page.keyboard.press("Enter")
    second.wait_until_idle()
    second.press_keys("Enter")
    second.select_queue("disputed")
    expect(second.page.locator("#notices")).to_contain_text("ana disagrees")
    expect(second.page.locator("#notices")).to_contain_text("✕ ARG0 “Chats” of “mangent”")
    second.press_keys("S")
    expect(second.page.locator("#summary tr", has_text="Bob and ana")).to_contain_text("50.0%")
    second.press_keys("V")
    second.press_keys("b Enter")
    expect(second.page.locator("#notices")).to_be_empty()

    build_run(tmp_path, [*PROPBANK[:4], (PROPBANK[4][0], "Chats mangent bien", *PROPBANK[4][2:])])
    first.page.get_by_label("Queue").select_option("changed")
    first.page.get_by_text("Apply the decisions to the new version").click()
    first.wait_until_idle()
    first.assert_rows("eat.01 mangent accepted", "ARG0 Chats rejected", "ARG1 fish unprojected")


def test_typeahead_and_double_click_make_no_unintended_decisions(tmp_path, serve, open_tab):
    tab = open_tab(serve(build_run(tmp_path)) + "#name=corpus")
    page, blocked_routes = tab.page, []
    for shortcut, field in (("r", "#picker-input"), ("/", "[name=text]")):
        page.route("**/api/pairs/0?*", lambda route: blocked_routes.append(route), times=1)
        with page.expect_request("**/api/pairs/0?*"):
            for key in ("a", shortcut, "x", "1", "Enter"):
                page.keyboard.press(key)
        blocked_routes.pop().continue_()
        expect(page.locator(field)).to_be_focused()
        page.keyboard.press("Escape")
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    tab.assert_rows("steal.01 vole accepted", "ARG0 Anna accepted", "ARG1 vélos open")

    tab.press_keys("/ L i s e Enter a")
    tab.assert_rows("fly.01 vole accepted", "ARG0 Lise open", "ARGM-LOC aujourd'hui open")

    page.get_by_label("Search").fill("")
    tab.press_keys("Enter")
    page.locator('[data-command="acceptPair"]').dblclick()
    tab.wait_until_idle()
    expect(page.locator("#pair-name")).to_have_text("Pair 2")


def test_corpus_order_continues_from_the_displayed_pair(tmp_path, serve, open_tab):
    tab = open_tab(serve(build_run(tmp_path, PROPBANK * 30)) + "#name=corpus&pair=100")
    name = tab.page.locator("#pair-name")
    tab.press_keys("Enter")
    expect(name).to_have_text("Pair 101")
    tab.press_keys("p " * 25)
    expect(name).to_have_text("Pair 76")
    tab.submit_dialog("G", "3")
    tab.press_keys("n")
    expect(name).to_have_text("Pair 4")
    expect(tab.page.locator("#queue [aria-current]")).to_contain_text("Lise")
    expect(tab.page.locator("#queue-status")).to_have_text("150 pairs, 1 finished")


def test_label_starting_with_a_latin_name_is_right_to_left(tmp_path, serve, open_tab):
    row = ("Dana ate red Gala", "דנה אכלה Gala אדום", "0-0 1-1 2-3 3-2", "Ingestion", {"Ingestibles": (2, 4)})
    tab = open_tab(serve(build_run(tmp_path, [row], "framenet")))
    tab.press_keys("j")
    for selector in (".row", "#label-details"):
        expect(tab.page.locator(f"{selector} bdi", has_text="Gala אדום")).to_have_css("direction", "rtl")


def test_served_report_has_lexicon_search_and_download(tmp_path, serve, open_tab):
    run = build_run(tmp_path)
    url = serve(run)
    page = open_tab(url).page
    page.goto(url.partition("?")[0] + "report")
    page.get_by_label("Search lemmas and senses").fill("eat")
    expect(page.locator(".entry:visible b")).to_have_text(["mangent"])
    with page.expect_download() as download:
        page.get_by_role("link", name="lexicon.csv").click()
    assert download.value.path().read_bytes() == (run.path / "lexicon.csv").read_bytes()
