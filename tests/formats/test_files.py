import gzip
import os

import pytest

from rolecast.errors import InputError, RolecastError
from rolecast.utils import files
from rolecast.utils.files import read_lines, reject_input_overwrite, write_text


@pytest.mark.parametrize("chunk_bytes", [1, 3, 1 << 18])
@pytest.mark.parametrize(
    ("content", "expected_lines"),
    [
        ("", []),
        ("\n", [""]),
        ("\ufeffș\r\n\r\nb", ["ș", "", "b"]),
        ("a\u2028b\x85c\x0cd\re\n", ["a\u2028b\x85c\x0cd\re"]),
        ("\ufeffa\n\ufeffb\n", ["a", "b"]),
    ],
)
def test_a_line_ends_only_at_a_line_feed(tmp_path, monkeypatch, chunk_bytes, content, expected_lines):
    monkeypatch.setattr(files, "_CHUNK_BYTES", chunk_bytes)
    (tmp_path / "a").write_bytes(content.encode())
    assert list(read_lines(tmp_path / "a")) == expected_lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", "one\ntwo\nthé\n".encode("cp1252"), r"a:3: .*--encoding"),
        ("a", "one\n".encode("utf-16-le"), r"a:1: .*--encoding"),
        ("a", b"one\rtwo\r", "carriage return"),
        ("a.gz", gzip.compress(b"one\n" * 99)[:-9], "truncated"),
        ("a.gz", gzip.compress(b"one\n" + b"x" * 11_000_000), r"a.gz:2: .*10,000,000 characters"),
    ],
    ids=["cp1252", "utf-16", "cr", "truncated", "long"],
)
def test_read_errors_name_the_location_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / name))


def test_only_text_encodings_are_accepted(tmp_path):
    (tmp_path / "a").write_bytes("thé\r\n".encode("utf-16"))
    assert list(read_lines(tmp_path / "a", "utf-16")) == ["thé"]
    with pytest.raises(RolecastError, match="not a known text encoding"):
        list(read_lines(tmp_path / "a", "zlib"))


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz"])
def test_compressed_output_is_deterministic(tmp_path, suffix):
    for name in "ab":
        with write_text(tmp_path / f"{name}{suffix}") as stream:
            stream.write("ș\n")
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()
    assert list(read_lines(tmp_path / f"a{suffix}")) == ["ș"]


def test_a_failed_write_preserves_the_existing_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_text(tmp_path / "a") as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_new_files_have_default_permissions(tmp_path):
    (tmp_path / "a").touch()
    with write_text(tmp_path / "b"):
        pass
    assert (tmp_path / "b").stat().st_mode == (tmp_path / "a").stat().st_mode


def test_overwriting_a_hard_link_to_an_input_is_rejected(tmp_path):
    (tmp_path / "a").touch()
    os.link(tmp_path / "a", tmp_path / "b")
    with pytest.raises(InputError, match="its own input"):
        reject_input_overwrite(tmp_path / "b", None, tmp_path / "a")


def test_dev_stdout_is_a_stream_even_when_redirected_to_a_file(capfd):
    print("existing")
    with write_text("/dev/stdout") as stream:
        stream.write("added\n")
    assert files.is_stream("/dev/stdout")
    assert capfd.readouterr().out == "existing\nadded\n"
