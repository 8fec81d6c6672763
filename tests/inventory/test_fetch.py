import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import rolecast
from rolecast.errors import RolecastError
from rolecast.inventory import load_inventory
from rolecast.inventory.catalog import CATALOG, RemoteFile, Resource
from rolecast.inventory.ewt import build_span_files

FRAMES = '<frameset><predicate lemma="hum"><roleset id="hum.01" name="sing"/></predicate></frameset>'


def build_zip(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


RELEASE = build_zip({"release/frames/hum.xml": FRAMES, "release/tools/big.bin": "excluded"})


@pytest.fixture
def resource_server(monkeypatch, tmp_path):
    """A function that serves a file on a loopback port as the resource ``toy``, and returns the request log."""
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    response, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(response["status"])
            self.send_header("Content-Length", len(response["body"]) + response["missing_bytes"])
            self.end_headers()
            self.wfile.write(response["body"])

    def serve_resource(body=RELEASE, sha256=None, status=200, missing_bytes=0, member_pattern="frames/.+"):
        response.update(body=body, status=status, missing_bytes=missing_bytes)
        remote_file = RemoteFile(f"http://127.0.0.1:{server.server_port}/toy.zip", sha256, member_pattern)
        inventory_version = "9.9" if member_pattern else None
        monkeypatch.setitem(CATALOG, "toy", Resource("Toy frames", "nobody", (remote_file,), inventory_version))
        return requests

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield serve_resource
        server.shutdown()


def test_an_inventory_is_fetched_once_and_loads_by_name(resource_server):
    requests = resource_server(sha256=hashlib.sha256(RELEASE).hexdigest())
    with pytest.raises(RolecastError, match="rolecast fetch toy"):
        load_inventory("toy")
    directory = rolecast.fetch("toy")
    assert rolecast.fetch("toy") == directory
    assert requests == ["/toy.zip"]
    assert sorted(path.name for path in directory.rglob("*")) == ["frames", "hum.xml", "inventory.json"]
    assert (load_inventory("toy").version, load_inventory("toy").describe("hum.01")) == ("9.9", "sing")


@pytest.mark.parametrize(
    ("response_options", "message"),
    [
        ({"sha256": "0" * 64}, "checksum"),
        ({"status": 404}, "404"),
        ({"missing_bytes": 10}, "Could not download .*10 more expected"),
        ({"body": b"<html>Sign in</html>"}, "not an archive"),
        ({"body": build_zip({"release/frames/../../../stray.xml": FRAMES})}, "outside the output directory"),
    ],
)
def test_a_failed_download_leaves_no_files(resource_server, tmp_path, response_options, message):
    resource_server(**response_options)
    with pytest.raises(RolecastError, match=message):
        rolecast.fetch("toy", output=tmp_path / "toy")
    assert not list(tmp_path.iterdir())


def test_a_non_empty_output_directory_is_rejected(resource_server, tmp_path):
    requests = resource_server()
    (tmp_path / "notes.txt").write_text("user data")
    with pytest.raises(RolecastError, match="not an empty directory"):
        rolecast.fetch("toy", output=tmp_path)
    assert not requests


def test_the_error_and_the_help_list_all_resource_names(cli):
    error_message, usage = cli("fetch", "nothing").stderr, cli("fetch", "--help").stdout
    assert all(name in error_message and name in usage for name in CATALOG)


def test_a_plain_file_is_installed_silently_with_default_permissions(resource_server, tmp_path, capfd):
    resource_server(b"text", member_pattern=None)
    path = rolecast.fetch("toy") / "toy.zip"
    (tmp_path / "reference").touch()
    assert (path.read_bytes(), path.stat().st_mode) == (b"text", (tmp_path / "reference").stat().st_mode)
    assert "known_hash" not in capfd.readouterr().err


def test_words_are_restored_in_skeleton_files(tmp_path):
    documents = tmp_path / "data/google/ewt/email/00"
    documents.mkdir(parents=True)
    for split, word in (("train", "Hum"), ("dev", "Sing")):
        (documents / f"{split}.xml.gold_skel").write_text("doc   1  0  [WORD]  VB  (TOP*)  hum  hum.01  (V*) \n\n")
        row = f"1\t{word}\t_\tVERB\tVB\t_\t0\troot\t_\t_\thum.01\tV\n\n"
        (tmp_path / f"en_ewt-up-{split}.conllu").write_text(
            "".join(f"# sent_id = email-{split}-000{index}\n{row}" for index in (1, 2))
        )
    build_span_files(tmp_path)
    assert (tmp_path / "dev.gold_conll").read_text() == "doc\t1\t0\tSing\tVB\t(TOP*)\thum\thum.01\t(V*)\n\n"
    assert {path.name for path in tmp_path.iterdir()} == {
        "train.conllu",
        "train.gold_conll",
        "dev.conllu",
        "dev.gold_conll",
    }
