"""Format versions of ``run.json`` and of shards."""

import gzip
import json

import pytest

from rolecast.errors import InputError
from rolecast.execution.shards import read_shard
from rolecast.runs.config import AnalyzerConfig, LabellerOutcome, RunConfig
from rolecast.runs.manifest import read_manifest, write_manifest

VERSION_1_CAPTIONS = {
    "Method": "combined",
    "Aligner": "hybrid",
    "Encoder": "sentence-transformers/LaBSE",
    "Source analysis": "from the input",
    "Target analysis": "fr_core_news_md-3.8.0",
    "Source labels": "model-labelled, by en",
    "Given": "the translation's own positions",
    "Labeller": "none: it needs 1,000 predicates in well-aligned pairs, and there are 31",
}


def write_version_1(path, command="rolecast transfer a b --tokenized", **fields):
    manifest = {"format_version": 1, "command": command, "settings": VERSION_1_CAPTIONS, "source": {}, "target": {}}
    path.write_text(json.dumps(manifest | fields))
    return path


def test_version_1_is_migrated_to_a_typed_configuration(tmp_path):
    manifest = read_manifest(write_version_1(tmp_path / "run.json"))
    assert manifest.config == RunConfig(
        method="combined",
        given="positions",
        tokenized=True,
        aligner="hybrid",
        encoder="sentence-transformers/LaBSE",
        target_analyzer=AnalyzerConfig("fr_core_news_md", "fr_core_news_md-3.8.0"),
        source_model="en",
        labeller=LabellerOutcome("too_little_data", 31, 1000),
    )
    assert list(manifest.config.format_captions().items()) == list(VERSION_1_CAPTIONS.items())
    write_manifest(tmp_path / "run.json", manifest)
    assert json.loads((tmp_path / "run.json").read_text())["format_version"] == 2
    assert read_manifest(tmp_path / "run.json") == manifest


def test_an_option_inside_a_file_name_is_not_migrated(tmp_path):
    path = write_version_1(tmp_path / "run.json", "rolecast transfer 'not --tokenized yet' b", settings={})
    assert read_manifest(path).config == RunConfig()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format_version": 3}, "Upgrade Rolecast"),
        ({"settings": {"Method": "fancy"}}, "not a run's manifest"),
        ({"command": "rolecast 'unclosed"}, "not a run's manifest"),
    ],
)
def test_a_later_or_malformed_manifest_is_rejected(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        read_manifest(write_version_1(tmp_path / "run.json", **fields))


def test_a_released_shard_is_read_and_a_later_one_is_rejected(tmp_path):
    path = tmp_path / "shard.jsonl.gz"
    path.write_bytes(gzip.compress(b'{"rolecast_shard":1}\n7\n'))
    assert read_shard(path, int) == [7]
    for header, message in ((b'{"rolecast_shard":2}\n', "Upgrade Rolecast"), (b"7\n", "missing or malformed")):
        path.write_bytes(gzip.compress(header))
        with pytest.raises(InputError, match=message):
            read_shard(path, int)
