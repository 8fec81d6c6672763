import signal
import threading
from contextlib import suppress
from itertools import count

import httpx
import pytest
from review_tabs import TOKEN, create_client
from reviewed_runs import FRAMENET, PROPBANK, apply_edits, build_run
from toy import build_proposition

import rolecast
from rolecast.annotations.edits import Accept, Rename
from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.errors import RolecastError
from rolecast.review_server.server import create_listener, resolve_token


@pytest.fixture
def client(tmp_path):
    return create_client(build_run(tmp_path))


def get_queue(client, **query):
    return [item["pairIndex"] for item in client.get("/api/queue", params={"reviewer": "ana", **query}).json()["items"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"name": "corpus"}, [0, 1, 2, 3, 4]),
        ({"name": "corpus", "sense": "FLY.*|eat.01", "role": "A0"}, [1, 2, 3, 4]),
        ({"name": "corpus", "lemma": "Vole"}, [0, 1, 2, 3]),
        ({"lemma": "vole", "sense": "fly.01"}, [1, 2, 3]),
        ({"role": "ARG1"}, [0]),
        ({"method": "global"}, []),
        ({"drop": "argument has no link"}, [4]),
        ({"text": "PIECES"}, [3]),
        ({"text": "jewel*"}, [2]),
        ({"text": "today Paul"}, [1]),
        ({"text": '"today Paul"'}, []),
        ({"text": 'kites" (^ -:'}, [1]),
        ({"text": "NEAR(a OR \0"}, []),
    ],
)
def test_queue_filters_and_search(client, query, expected):
    assert get_queue(client, **query) == expected


def test_lemma_sense_and_role_must_match_one_predicate_and_select_it(tmp_path):
    second = build_proposition(3, "sleep.01", ARG1=2)
    row = ("Al eats Bo sleeps", "Al mange Bo dort", "0-0 1-1 2-2 3-3", "eat.01", {"ARG0": 0}, 1, second)
    client = create_client(build_run(tmp_path, [row]))
    assert get_queue(client, lemma="mange", sense="sleep.01") == get_queue(client, lemma="dort", role="ARG0") == []
    assert get_queue(client, lemma="dort", role="ARG1") == [0]
    query = {"reviewer": "ana", "lemma": "dort", "role": "ARG1"}
    assert client.get("/api/pairs/0", params=query).json()["matchingIds"] == ["1.0"]


def test_search_finds_words_in_unspaced_and_right_to_left_scripts(tmp_path):
    client = create_client(build_run(tmp_path, FRAMENET, "framenet"))
    assert (get_queue(client, text="林檎"), get_queue(client, text="檎林"), get_queue(client, text="תפוח")) == (
        [2],
        [],
        [1],
    )


def test_search_ignores_accents_and_vowel_points_but_not_vowel_letters(tmp_path):
    words = "كَتَبَ", "שָׁלוֹם", "καλός", "किताब", "कुतुब", "が", "か"
    client = create_client(build_run(tmp_path, [("a b", f"c {word}", "1-1", "b.01", {}) for word in words]))
    queries = "كتب", "שלום", "καλος", *words[3:]
    assert [get_queue(client, text=word) for word in queries] == [[pair_index] for pair_index in range(len(words))]


@pytest.mark.parametrize(
    ("query", "expected"),
    [({"text": "ARG2", "predicate_index": 0}, "ARG2"), ({"text": "run.01"}, "run.01"), ({"text": "run"}, "outrun.01")],
)
def test_complete_name_is_the_first_completion(tmp_path, query, expected):
    client = create_client(build_run(tmp_path, [("a b", "c d", "0-0 1-1", "outrun.01", {"R-ARG2": 0})]))
    assert client.get("/api/pairs/0/completions", params={"reviewer": "ana", **query}).json()[0]["name"] == expected


def test_search_in_corpus_order_can_be_centered_on_a_pair(tmp_path):
    client = create_client(build_run(tmp_path, PROPBANK * 60))
    assert get_queue(client, name="corpus", text="Lise", center=150) == list(range(53, 253, 5))


@pytest.mark.parametrize("query", [{}, {"name": "corpus", "text": "vole"}, {"text": "vole"}, {"name": "audit"}])
def test_pagination_returns_each_pair_once(tmp_path, query):
    client, cursor, pair_indices = create_client(build_run(tmp_path, PROPBANK[:4] * 25)), -1, []
    while cursor is not None:
        page = client.get("/api/queue", params={"reviewer": "ana", "cursor": cursor, **query}).json()
        pair_indices, cursor = pair_indices + [item["pairIndex"] for item in page["items"]], page["nextCursor"]
    assert sorted(pair_indices) == list(range(100))


def test_finished_pairs_leave_the_reviewers_queue_and_disputes_are_listed(client):
    with client.app.state.manager.lock_session() as session:
        apply_edits(session, 4, Accept())
        apply_edits(session, 1, Rename((0,), "rob.01"), Accept())
        apply_edits(session, 1, Accept(), reviewer="bob")
    assert (sorted(get_queue(client)), sorted(get_queue(client, reviewer="bob"))) == ([0, 2, 3], [0, 2, 3, 4])
    assert get_queue(client, name="disputed") == get_queue(client, name="reviewed", sense="rob.01") == [1]


def test_session_reloads_after_a_rerun_and_a_malformed_index_is_rebuilt(client, tmp_path):
    with client.app.state.manager.lock_session() as session:
        apply_edits(session, 1, Accept())
    version = client.get("/api/pairs/0?reviewer=ana").json()["version"]
    run = build_run(tmp_path, [("Ed eats", "Ed mange", "1-1", "eat.01", {}), *PROPBANK[2:]])
    assert (
        client.post("/api/pairs/0?reviewer=ana", json={"version": version, "edit": {"type": "accept"}}).status_code
        == 409
    )
    assert get_queue(client, name="changed") == [1]
    build_run(tmp_path)
    (run.path / "review" / "index.sqlite").write_text("malformed")
    assert get_queue(create_client(run), name="reviewed") == [1]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Origin": "http://127.0.0.1:8765", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example:8765"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "localhost:x"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_only_same_origin_requests_can_edit(client, headers, status):
    body = {"version": client.get("/api/pairs/0?reviewer=ana").json()["version"], "edit": {"type": "accept"}}
    assert client.post("/api/pairs/0?reviewer=ana", json=body, headers=headers).status_code == status
    assert get_queue(client, name="reviewed") == [0] * (status == 200)


@pytest.mark.parametrize("allow_any_host", [False, True])
def test_every_request_requires_the_token(tmp_path, allow_any_host):
    assert len(resolve_token(None)) > 40
    with pytest.raises(RolecastError, match="at least 16"):
        resolve_token("short")
    client = create_client(build_run(tmp_path), token="wrong", allow_any_host=allow_any_host)
    assert [client.get(path).status_code for path in ("/", "/api/run", "/report", "/?token=é")] == [401] * 4
    assert client.get(f"/?token={TOKEN}").url.query == b""
    assert client.get("/api/run").status_code == 200


def test_launch_token_works_once(tmp_path):
    client = create_client(build_run(tmp_path), token="wrong")
    url = f"/?token={client.app.state.security.create_launch_token()}"
    assert client.get(url).status_code == 200
    client.cookies.clear()
    assert client.get(url).status_code == 401


@pytest.mark.parametrize(
    "edit", [{"type": "fly"}, {"type": "rename", "path": [0], "name": "a\tb"}, {"type": "accept", "path": [-1]}]
)
def test_malformed_edit_is_rejected(client, edit):
    version = client.get("/api/pairs/0?reviewer=ana").json()["version"]
    assert client.post("/api/pairs/0?reviewer=ana", json={"version": version, "edit": edit}).status_code == 400


def test_busy_port_and_non_run_directory_raise_errors(tmp_path):
    with create_listener("127.0.0.1", 0) as listener, pytest.raises(RolecastError, match="Change --host or --port"):
        rolecast.review(tmp_path, port=listener.getsockname()[1], no_open=True)
    with pytest.raises(RolecastError, match="not a run"):
        rolecast.review(tmp_path, port=0, no_open=True)


def test_acknowledged_decisions_survive_sigkill(tmp_path, command_factory):
    run = build_run(tmp_path, PROPBANK * 100)
    server, url = command_factory(run)
    url, _, token = url.partition("?token=")
    acknowledged, headers = {}, {"Authorization": f"Bearer {token}"}
    with (
        httpx.Client(base_url=url, params={"reviewer": "ana"}, headers=headers, trust_env=False) as client,
        suppress(httpx.TransportError),
    ):
        for pair_index in count():
            edit = {"type": "rename", "path": [0], "name": f"sense.{pair_index}"}
            body = {"version": client.get(f"api/pairs/{pair_index}").json()["version"], "edit": edit}
            if pair_index == 20:
                threading.Timer(0.004, server.kill).start()
            client.post(f"api/pairs/{pair_index}", json=body).raise_for_status()
            acknowledged[pair_index] = edit["name"]
    assert (server.wait(), len(acknowledged) >= 20) == (-signal.SIGKILL, True)
    senses = {pair_index: target.propositions[0].sense for pair_index, target in enumerate(read_reviewed_corpus(run))}
    assert acknowledged.items() <= senses.items()
