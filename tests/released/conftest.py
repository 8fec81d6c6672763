import json
import shutil
from pathlib import Path

import pytest

FIXTURES_DIRECTORY = Path(__file__).with_name("fixtures")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in a copy of the fixtures, because opening a run or a translation memory may write to it."""
    monkeypatch.chdir(shutil.copytree(FIXTURES_DIRECTORY, tmp_path / "fixtures"))
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def assert_same_jsonl():
    """Compare two files as plain JSON. Comparing decoded records would hide a key that both sides lose."""

    def read_jsonl(path, parse_float):
        return [json.loads(line, parse_float=parse_float) for line in Path(path).read_bytes().splitlines()]

    def assert_same(actual_path, expected_path):
        expected = read_jsonl(expected_path, lambda text: pytest.approx(float(text), abs=1e-3))
        assert read_jsonl(actual_path, float) == expected

    return assert_same
