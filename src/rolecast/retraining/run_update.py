"""The step that relabels a run's pairs, and the replacement of the run's outputs with the result."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner, open_pools
from rolecast.inventory import Inventory
from rolecast.labellers import load_labeller
from rolecast.model import Pair
from rolecast.pipeline.output import write_outputs
from rolecast.projection import ProjectionMethod, project
from rolecast.report.findings import ShardSummary, summarize_shard
from rolecast.retraining.relabeller import Relabeller, RelabellingRequest, replace_propositions
from rolecast.retraining.training_data import ProtectedLabels
from rolecast.runs.directory import MANIFEST_FILE, PAIRS_DIRECTORY, STEPS_DIRECTORY, RunDirectory
from rolecast.runs.integrity import record_checksums, replace_editable_files
from rolecast.runs.manifest import write_manifest
from rolecast.runs.retraining import get_shard_paths, read_label_versions, write_label_versions

_RELABEL = Step("relabel", "Relabelling", __name__)
_SUMMARIZE = Step("summarize", "Summarizing the transfer's labels", __name__)
_MAX_EARLIER_VERSIONS = 3
"""Besides the transfer's. They are kept so that an import can recognize the labels of an earlier export."""

_Summarize = Callable[[list[Pair]], list[ShardSummary]]


class Relabelling(NamedTuple):
    relabeller: Relabeller
    labeller_path: Path
    protected: list[list[ProtectedLabels]]


def update_run(
    run: RunDirectory,
    relabelling: Relabelling | None,
    inventory: Inventory | None,
    workers: int | None,
    scheduler: str | None,
) -> RunDirectory:
    """Replace the labels, corpus files and report of a locked run, and return the updated run.

    Args:
        run: The run.
        relabelling: What to apply to the transfer's labels, or None to restore those.
        inventory: Describes the senses in the report.
        workers: The number of cores, or None for all.
        scheduler: The address of a Dask scheduler to use instead.
    """
    directory, versions = run.path.absolute(), read_label_versions(run)
    shards = get_shard_paths(run, versions[0])
    method: ProjectionMethod = "best" if run.manifest.config.method == "best" else "direct"
    summarize = partial(_summarize_pairs, method, run.manifest.target.inventory)
    with open_pools(workers, scheduler) as pools:
        runner = StepRunner(directory / STEPS_DIRECTORY / "retraining", *pools)
        if relabelling:
            relabeller, labeller_path, protected = relabelling
            inputs = shards, get_shard_paths(run, run.manifest.shards)
            shards, summaries = runner.map_shards_to_many(
                _RELABEL,
                partial(_relabel_shard, relabeller, labeller_path, summarize),
                *inputs,
                [runner.store_shard("protected", entries) for entries in protected],
                settings=(hash_path(labeller_path), repr(relabeller)),
                directories=[directory / PAIRS_DIRECTORY, None],
            )
        else:
            summaries = runner.map_shards(_SUMMARIZE, partial(_summarize_shard, summarize), shards)
        names = tuple(path.name for path in shards)
        write_label_versions(run, list(dict.fromkeys([*versions, names])))
        # An interruption leaves the run marked as unfinished, so that its outputs are not mistaken for its pairs.
        manifest = replace(run.manifest, shards=names, finished=False)
        write_manifest(directory / MANIFEST_FILE, manifest)
        previous_run, run = run, RunDirectory(run.path, manifest)
        with replace_editable_files(previous_run, run):
            summary = write_outputs(runner, RunDirectory(directory, manifest), summaries, inventory)
    caption = "retrained on the review decisions" if relabelling else manifest.captions.get("Labeller", "")
    summary = f"{summary}\n{'Labeller':<12}{caption}"
    manifest = replace(record_checksums(run), summary=summary, finished=True)
    write_manifest(directory / MANIFEST_FILE, manifest)
    run = RunDirectory(run.path, manifest)
    _remove_old_versions(run)
    shutil.rmtree(runner.cache_directory, ignore_errors=True)
    return run


def _remove_old_versions(run: RunDirectory) -> None:
    transfer_version, *later = read_label_versions(run)
    earlier = [version for version in later if version != run.manifest.shards][-_MAX_EARLIER_VERSIONS:]
    versions = list(dict.fromkeys([transfer_version, *earlier, run.manifest.shards]))
    write_label_versions(run, versions)
    names = {name for version in versions for name in version}
    for path in (run.path / PAIRS_DIRECTORY).glob(f"{_RELABEL.name}-*"):
        if path.name not in names:
            path.unlink()


def _summarize_pairs(method: ProjectionMethod, inventory: str | None, pairs: list[Pair]) -> list[ShardSummary]:
    """The report counts divergences in the labels as projected, which a run does not keep."""
    return [summarize_shard(pairs, [project(replace(pair, drops=()), method, inventory) for pair in pairs])]


def _summarize_shard(summarize: _Summarize, shard: Path) -> list[ShardSummary]:
    return summarize(read_shard(shard, Pair))


def _relabel_shard(
    relabeller: Relabeller,
    labeller_path: Path,
    summarize: _Summarize,
    transfer_shard: Path,
    current_shard: Path,
    protected_shard: Path,
) -> tuple[list[Pair], list[ShardSummary]]:
    """Relabelling starts from the transfer's labels, so its result does not depend on earlier retrainings."""
    pairs = read_shard(transfer_shard, Pair)
    protected = {entry.offset: entry for entry in read_shard(protected_shard, ProtectedLabels)}
    current_pairs = read_shard(current_shard, Pair) if protected and current_shard != transfer_shard else list(pairs)
    requests = {}
    for offset, pair in enumerate(pairs):
        entry = protected.get(offset, ProtectedLabels(offset))
        if entry.is_whole:
            pairs[offset] = current_pairs[offset]
        elif pair.target.words and not pair.skipped:
            propositions = current_pairs[offset].target.propositions
            fixed = [label for label in propositions if label.anchor in entry.sense_anchors]
            requests[offset] = RelabellingRequest(pair, fixed)
    results = relabeller.relabel_pairs(list(requests.values()), load_labeller(labeller_path))
    for offset, relabelled in zip(requests, results, strict=True):
        anchors = protected[offset].anchors if offset in protected else ()
        retained = [label for label in current_pairs[offset].target.propositions if label.anchor in anchors]
        pairs[offset] = replace_propositions(pairs[offset], relabelled, retained)
    return pairs, summarize(pairs)
