"""No mistaken command destroys a file, and no truncated file passes for a whole one."""

import errno
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from reviewed_runs import PROPBANK, apply_edits
from toy import build_proposition, build_sentence, write_lines

import rolecast
from rolecast.annotations.edits import Accept
from rolecast.errors import InputError
from rolecast.formats import FORMATS, read_corpus, write_corpus
from rolecast.model import CorpusInfo
from rolecast.review_server.session import ReviewSession
from rolecast.utils.files import write_text

OPTIONS = {
    "source_lang": "en",
    "target_lang": "fr",
    "method": "direct",
    "aligner": "statistical",
    "tokenized": True,
    "source_pipeline": "none",
    "target_pipeline": "none",
    "workers": 1,
}


def run_transfer(source="en.conllu", target="fr.txt", output="run", **options):
    return rolecast.transfer(source, target, output=output, **OPTIONS | options)


def write_source(path, texts):
    sentences = [build_sentence(text, build_proposition(1, "do.01", ARG0=0)) for text in texts]
    write_corpus(sentences, path, info=CorpusInfo("en", "propbank"))


def read_tree(directory="."):
    return {path: path.read_bytes() for path in Path(directory).rglob("[!.]*") if path.is_file()}


def assert_rejected(message, function, *arguments, **options):
    """Assert that the call raises ``message``, and changes no file in the working directory."""
    before = read_tree()
    with pytest.raises(InputError, match=message):
        function(*arguments, **options)
    assert read_tree() == before


def remove_new_fields(path="run/run.json"):
    """Leave only what version 0.1.0 recorded about the run's files."""
    manifest = json.loads(Path(path).read_text())
    del manifest["checksums"], manifest["file_order"], manifest["key"]
    for input_file in manifest["inputs"]:
        del input_file["absolute_path"]
    Path(path).write_text(json.dumps(manifest))


def accept_pair(pair_index):
    apply_edits(ReviewSession(rolecast.open_run("run"), None, 1), pair_index, Accept())


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(tmp_path_factory.mktemp("project"))
        write_source("en.conllu", [row[0] for row in PROPBANK])
        write_lines(Path("fr.txt"), [row[1] for row in PROPBANK])
        run_transfer()
        return Path.cwd()


@pytest.fixture(autouse=True)
def project(template, tmp_path, monkeypatch):
    """The working directory: a moved copy of a project with ``en.conllu``, ``fr.txt`` and their ``run``."""
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "project"))


def test_a_run_of_other_inputs_or_languages_requires_overwrite():
    write_source("new.conllu", ["Birds sing"])
    write_lines(Path("new.txt"), ["Oiseaux chantent"])
    assert_rejected(r"other inputs \(en.conllu, fr.txt\).*--overwrite", run_transfer, "new.conllu", "new.txt")
    assert_rejected("other inputs", run_transfer, "new.conllu", None)
    assert_rejected("from en to fr.*--overwrite", run_transfer, target_lang="it")
    assert len(list(run_transfer("new.conllu", "new.txt", overwrite=True).pairs())) == 1


def test_the_same_names_in_another_directory_are_other_inputs(monkeypatch):
    Path("other").mkdir()
    monkeypatch.chdir("other")
    write_source("en.conllu", ["Birds sing"])
    write_lines(Path("fr.txt"), ["Oiseaux chantent"])
    assert_rejected("other inputs", run_transfer, output="../run")


def test_edited_or_renamed_inputs_do_not_require_overwrite():
    write_source("en.conllu", ["Birds sing"])
    write_lines(Path("fr.txt"), ["Oiseaux chantent"])
    run_transfer()
    write_lines(Path("corrected.txt"), ["Merles chantent"])
    run = run_transfer(Path("en.conllu").rename("renamed.conllu"), "corrected.txt")
    assert [pair.target.text for pair in run.pairs()] == ["Merles chantent"]


@pytest.mark.parametrize("name", ["corpus.conllu", "corpus.jsonl"])
@pytest.mark.parametrize("options", [{}, {"method": "best", "overwrite": True}])
def test_a_rerun_stops_at_an_edited_corpus(name, options):
    path = Path("run", name)
    path.write_bytes(path.read_bytes().replace(b"do.01", b"do.02"))
    assert_rejected(f"{name}: the file was edited", run_transfer, **options)
    path.rename(name)
    assert b"do.02" not in (run_transfer(**options).path / name).read_bytes()


def test_an_edit_during_a_rerun_is_kept(monkeypatch):
    from rolecast.pipeline import transfer

    def edit_and_run_steps(*arguments, run_steps=transfer.run_steps):
        Path("run/corpus.conllu").write_text("edited")
        return run_steps(*arguments)

    monkeypatch.setattr(transfer, "run_steps", edit_and_run_steps)
    run_transfer(symmetrise="union")
    assert Path("run/previous-corpus.conllu").read_text() == "edited"


def test_files_with_no_checksum_are_kept_if_they_differ():
    remove_new_fields()
    Path("run/corpus.conllu").write_text("edited")
    run_transfer()
    assert {path.name: path.read_text() for path in Path("run").glob("previous*")} == {
        "previous-corpus.conllu": "edited"
    }


@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_truncated_corpus_is_noticed(has_checksums):
    if not has_checksums:
        remove_new_fields()
    write_lines(Path("run/corpus.jsonl"), Path("run/corpus.jsonl").read_text().splitlines()[:4])
    message = r"corpus\.jsonl:5: the file ends after 4 of its 6 lines"
    assert_rejected(message, run_transfer, symmetrise="union")
    assert_rejected(message, rolecast.convert, "run", "out.conllu")
    assert_rejected(message, rolecast.convert, "run/corpus.jsonl", "out.conllu")
    assert_rejected(message, rolecast.read, "run")
    Path("run/corpus.jsonl").unlink()
    assert len(list(rolecast.read(run_transfer()))) == 5


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-30], lambda data: data[:40] + b"\xff" * 9 + data[49:]]
)
def test_a_damaged_shard_is_noticed(damage):
    accept_pair(0)
    [shard] = Path("run/pairs").iterdir()
    shard.write_bytes(damage(shard.read_bytes()))
    assert_rejected(f"{shard.name}.*Delete it", run_transfer, symmetrise="union")
    assert_rejected(f"{shard.name}.*Delete it", rolecast.convert, "run", "out.conllu")
    shard.unlink()
    assert len(list(run_transfer().pairs())) == 5


def test_a_damaged_cached_shard_leaves_the_run_finished():
    for shard in Path("run/steps").glob("*.jsonl.gz"):
        content = shard.read_bytes()
        shard.write_bytes(content[:-30])
        Path("run/report.html").unlink()
        try:
            run_transfer()
        except InputError as error:
            assert Path(error.path).name == shard.name
        assert len(list(rolecast.read("run"))) == 5
        shard.write_bytes(content)
        Path("run/report.html").touch()


@pytest.mark.parametrize("size", [0, 50, 4096, -4096, -100, None])
def test_a_damaged_decisions_database_is_noticed(size):
    accept_pair(0)
    path = Path("run/review/decisions.sqlite")
    if size is None:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE revisions SET sheet = substr(sheet, 1, 40)")
    else:
        path.write_bytes(path.read_bytes()[:size])
    assert_rejected(r"decisions\.sqlite", run_transfer, symmetrise="union")
    assert_rejected(r"decisions\.sqlite", rolecast.convert, "run", "out.conllu")


@pytest.mark.parametrize("has_absolute_paths", [True, False])
@pytest.mark.parametrize("name", ["en.conllu", "fr.txt"])
def test_an_export_never_replaces_an_input_of_its_run(monkeypatch, has_absolute_paths, name):
    if not has_absolute_paths:
        remove_new_fields()
    Path(name).write_text(Path(name).read_text() + "\n")
    monkeypatch.chdir("run/pairs")
    assert_rejected("its own input", rolecast.convert, "..", f"../../{name}", overwrite=True)
    assert_rejected("its own input", rolecast.convert, "../corpus.conllu", f"../../{name}")
    assert_rejected("its own input", rolecast.write, rolecast.read(".."), f"../../{name}")


def test_a_moved_input_is_recognized_by_its_content():
    run_transfer(Path("en.conllu").rename("first.conllu"), symmetrise="union")
    assert_rejected("its own input", rolecast.convert, "run", Path("first.conllu").rename("second.conllu"))


def test_a_read_only_file_is_never_replaced():
    Path(shutil.copy("en.conllu", "gold.conllu")).chmod(0o444)
    assert_rejected("gold.conllu: this file is read-only", rolecast.convert, "run", "gold.conllu", overwrite=True)
    assert_rejected("gold.conllu: this file is read-only", write_corpus, [], "gold.conllu")
    Path("run/corpus.conllu").chmod(0o444)
    assert_rejected("corpus.conllu: this file is read-only", run_transfer, symmetrise="union")


def test_an_output_replaces_only_a_file_of_its_own_kind():
    english = rolecast.convert("en.conllu", "en.txt").files[0]
    align_options = {"aligner": "statistical", "tokenized": True, "workers": 1}
    writers = {
        "corpus": lambda path: rolecast.convert("en.conllu", path, to="conll09"),
        "text": lambda path: rolecast.convert("fr.txt", path, to="text"),
        "links": lambda path: rolecast.align(english, "fr.txt", output=path, **align_options),
        "aligner": lambda path: rolecast.align(english, "fr.txt", output="other", save_model=path, **align_options),
        "labeller": lambda path: rolecast.train("en.conllu", lang="en", pipeline="none", output=path, workers=1),
        "statement": lambda path: rolecast.convert("en.conllu", "other.jsonl", statement=path),
    }
    Path("picture").write_bytes(b"\x89PNG\0")
    for kind, write in writers.items():
        write(kind)
        write(kind)
    for kind, write in writers.items():
        for other_kind in {*writers, "picture"} - {kind}:
            assert_rejected(f"^{other_kind}:", write, other_kind)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("input", ["en.conllu", "fr.txt"])
def test_an_export_replaces_its_previous_version(input, format):
    for _ in range(2):
        assert rolecast.convert(input, "out", to=format).sentences == 5


def test_a_text_with_other_sentences_requires_overwrite():
    assert_rejected("fr.txt: this file has other sentences.*--overwrite", rolecast.convert, "en.conllu", "fr.txt")
    rolecast.convert("en.conllu", "fr.txt", overwrite=True)
    assert Path("fr.txt").read_text().startswith("Anna steals")


def test_an_edited_statement_is_never_replaced():
    for _ in range(2):
        _, statement = rolecast.convert("run", "out.conllu").files
    original = statement.read_text()
    for edited in (f"{original}\nLicence: CC0\n", original.replace("Method", "Methods"), "My own statement\n"):
        statement.write_text(edited)
        assert_rejected("edited by hand", rolecast.convert, "run", "out.conllu", min_confidence=0.9, overwrite=True)
    statement.write_text("# Data statement\n\nFrom 0.1.0, with no checksum.\n")
    rolecast.convert("run", "out.conllu")
    assert (statement.read_text(), "0.1.0, with no" in Path(f"previous-{statement}").read_text()) == (original, True)


@pytest.mark.parametrize("extension", [".txt", ".conllu.gz"])
def test_a_new_split_leaves_no_stale_part(extension):
    rolecast.convert("en.conllu", f"part{extension}", split="60/20/20")
    paths = rolecast.convert("en.conllu", f"part{extension}", split="80/20/0").files
    assert set(Path().glob("part.*")) == set(paths)
    assert sorted(sentence.text for path in paths for sentence in read_corpus(path)) == sorted(r[0] for r in PROPBANK)


def test_a_split_does_not_remove_another_corpus():
    write_source("part.test.conllu", ["Birds sing"])
    assert_rejected("left from another split", rolecast.convert, "en.conllu", "part.conllu", split="80/20/0")
    rolecast.convert("en.conllu", "parts/", to="conllu", split="1/0/0")
    assert_rejected("not an empty directory", rolecast.convert, "en.conllu", "parts/", to="conllu", split="0/1/1")


def test_a_failed_split_leaves_all_the_previous_parts(monkeypatch):
    rolecast.convert("en.conllu", "part.conllu", split="20/40/40")
    write_calls = []

    def write_first_part(sentences, path, *arguments, **options):
        if write_calls:
            raise InputError(path, None, "the second part failed", "")
        write_calls.append(path)
        return write_corpus(sentences, path, *arguments, **options)

    monkeypatch.setattr("rolecast.api.writing.write_corpus", write_first_part)
    assert_rejected("second part", rolecast.convert, "en.conllu", "part.conllu", split="80/0/20")


@pytest.mark.parametrize("input", ["run/corpus.conllu", "fr.txt", "plain.jsonl"])
def test_a_confidence_threshold_requires_confidences(input):
    rolecast.convert("en.conllu", "plain.jsonl")
    assert_rejected("no label has a confidence", rolecast.convert, input, "out.conllu", min_confidence=0.5)
    assert rolecast.convert("run/corpus.jsonl", "out.conllu", min_confidence=0.5).sentences == 5


def test_a_full_disk_names_the_file():
    with pytest.raises(OSError) as error, write_text("out.txt"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert error.value.filename == "out.txt"


def test_an_exceeded_file_size_limit_names_the_file(cli):
    resource = pytest.importorskip("resource")
    limit = 100, 100
    result = cli(
        "convert", "en.conllu", "out.jsonl", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert result.stderr.strip() == "Error: out.jsonl: File too large."


@pytest.mark.parametrize(
    ("target", "target_numbers", "has_decisions", "expected_order"),
    [
        ("fr", None, True, "natural"),
        ("fr.txt", (1, 10, 2), False, "name"),
        ("fr.txt", (1, 10, 2), True, "name"),
        ("fr.txt", (1, 2, 10), False, "natural"),
        ("fr.txt", (1, 2, 10), True, "name"),
    ],
)
def test_a_run_in_name_order_keeps_its_decisions(monkeypatch, target, target_numbers, has_decisions, expected_order):
    shutil.rmtree("run")
    Path("fr").mkdir()
    for number in (1, 2, 10):
        write_source(f"en/{number}.conllu", [f"Group{number} sings" + " loud" * number])
        write_lines(Path(f"fr/{number}.txt"), [f"Groupe{number} chante" + " fort" * number])
    Path("fr.txt").write_text("".join(Path(f"fr/{number}.txt").read_text() for number in target_numbers or ()))
    with monkeypatch.context() as patch:
        patch.setattr("rolecast.formats.corpus_files.sort_naturally", sorted)
        run_transfer("en", target)
    remove_new_fields()
    if has_decisions:
        accept_pair(1)
    validated = [sentence.text for sentence in read_corpus("run/corpus.jsonl")][1:2]
    for symmetrise in ("union", "intersection"):
        run = run_transfer("en", target, symmetrise=symmetrise)
        assert run.manifest.file_order == expected_order
        assert list(run.pairs())[1].source.words[0] == {"name": "Group10", "natural": "Group2"}[expected_order]
        if has_decisions:
            path = rolecast.convert("run", "validated.jsonl", validated=True).files[0]
            assert [sentence.text for sentence in read_corpus(path)] == validated
    assert run_transfer("en", target, overwrite=True).manifest.file_order == "natural"
