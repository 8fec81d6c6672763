"""The manual's examples run, its commands exist, and its links resolve."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import rolecast
from rolecast.cli import app
from rolecast.encoders import SMALL_ENCODER

ROOT = Path(__file__).parents[1]
SAMPLE = Path(rolecast.__file__).with_name("sample")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def extract_commands(page):
    """Return the arguments of each ``rolecast`` command line in the Markdown file ``page``."""
    lines = re.findall(r"(?m)^(?:\$ )?rolecast (.*)", page.read_text(encoding="utf-8").replace("\\\n", " "))
    return [shlex.split(re.split(r" [|>&]", line)[0], comments=True) for line in lines]


@pytest.mark.parametrize("name", ["README", "annotated-corpus", "parallel-text", "no-parser", "aligning", "labellers"])
def test_a_guide_runs_on_the_sample(name, tmp_path, monkeypatch):
    """Uses the small encoder and a lower training threshold. Skips commands that start a server or download."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rolecast.pipeline.labeller_training.MIN_TRAINING_PREDICATES", 1)
    english, french = SAMPLE / "propbank" / "en.conllu", SAMPLE / "propbank" / "fr.txt"
    for file_name in ("english.conllu", "en.conllu", "english.xml", "en.txt", "en.txt.gz", "text.txt"):
        rolecast.convert(SAMPLE / "framenet" / "en.xml" if file_name.endswith("xml") else english, file_name)
    for file_name in ("french.txt", "fr.txt", "fr.txt.gz", "nouveau.txt", "estonian.txt"):
        rolecast.convert(french, file_name)
    rolecast.convert(SAMPLE / "framenet" / "ro.txt", "portuguese.txt")
    rolecast.convert(english, "fr.conllu")
    [page] = [page for page in PAGES if page.stem == name]
    commands = [
        command for command in extract_commands(page) if command[0] != "review" and "propbank-3.1" not in command
    ]
    assert commands
    for command in commands:
        if {"estonian.txt", "portuguese.txt", "fr.conllu"} & {*command}:  # These stand-ins are in other languages.
            command.append("--skip-language-check")
        encoder_options = ["--encoder", SMALL_ENCODER] if command[0] in ("transfer", "align") else []
        result = CliRunner().invoke(app, command + encoder_options)
        assert result.exit_code == 0, (command, result.exception)


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failure_count, example_count = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert example_count > 10
    assert not failure_count


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    commands = get_command(app).commands
    for name, *arguments in extract_commands(page):
        known_options = {option for parameter in commands[name].params for option in parameter.opts}
        assert {argument for argument in arguments if re.match(r"--?[a-z]", argument)} <= known_options | {"--help"}, (
            name
        )
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
