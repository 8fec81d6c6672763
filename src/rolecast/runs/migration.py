"""Migration of ``run.json`` from format version 1, which stored display captions instead of a configuration.

The strings here are version 1's stored text, so they must not follow changes to the current captions.
"""

import re
import shlex

import msgspec

from rolecast.runs.config import AnalyzerConfig, LabellerOutcome, LabellerStatus, RunConfig

_LABELLER_STATUSES: dict[str, LabellerStatus] = {
    "trained, for `rolecast label --model RUN`": "trained",
    "that of the earlier run": "inherited",
    "none, since the earlier run has none": "not_inherited",
    "none, since the source has no rolesets or frames": "no_senses",
}
_TOO_LITTLE_DATA = re.compile(r"none: it needs ([\d,]+) predicates in well-aligned pairs, and there are ([\d,]+)")


class _ManifestV1(msgspec.Struct):
    command: str
    settings: dict[str, str] = {}


def migrate_config(content: bytes) -> RunConfig:
    """Return the configuration of the version 1 manifest ``content``. Raises ``DecodeError`` if it is malformed."""
    manifest = msgspec.json.decode(content, type=_ManifestV1)
    captions = manifest.settings
    try:
        arguments = shlex.split(manifest.command)
    except ValueError as error:
        raise msgspec.DecodeError(f"`command` is malformed: {error}") from None
    fields = {
        "method": captions.get("Method", "best"),
        "given": captions.get("Given", "").removeprefix("the translation's own ") or None,
        "tokenized": "--tokenized" in arguments,
        "aligner": captions.get("Aligner"),
        "encoder": captions.get("Encoder"),
        "source_analyzer": _parse_analyzer(captions.get("Source analysis")),
        "target_analyzer": _parse_analyzer(captions.get("Target analysis")),
        "source_model": captions.get("Source labels", "").removeprefix("model-labelled, by ") or None,
        "labeller": _parse_labeller_outcome(captions.get("Labeller", "")),
    }
    return msgspec.convert(fields, RunConfig)


def _parse_analyzer(caption: str | None) -> AnalyzerConfig | None:
    if caption is None or caption == "from the input":
        return None
    return AnalyzerConfig(pipeline=caption.rpartition("-")[0] or caption, name=caption)


def _parse_labeller_outcome(caption: str) -> LabellerOutcome | None:
    if match := _TOO_LITTLE_DATA.fullmatch(caption):
        min_count, count = (int(group.replace(",", "")) for group in match.groups())
        return LabellerOutcome("too_little_data", count, min_count)
    return LabellerOutcome(_LABELLER_STATUSES[caption]) if caption in _LABELLER_STATUSES else None
