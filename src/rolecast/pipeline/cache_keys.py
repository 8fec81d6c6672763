"""The keys that tell a rerun whether the previous result, or at least its models, are still current."""

from msgspec.structs import replace

from rolecast.corpus.documents import ParallelDocuments
from rolecast.errors import RolecastError
from rolecast.execution.code_digest import compute_code_digest
from rolecast.execution.file_hash import hash_path
from rolecast.execution.steps import get_shard_names
from rolecast.inventory import Inventory
from rolecast.pipeline.analysis import Language
from rolecast.pipeline.config import TransferOptions
from rolecast.pipeline.labeller_training import identify_neural_config
from rolecast.pipeline.preflight import resolve_neural_config
from rolecast.pipeline.records import AlignedCorpus
from rolecast.runs.config import TrainingConfig
from rolecast.runs.manifest import Manifest
from rolecast.utils.hashing import compute_digest
from rolecast.utils.model_hub import get_model_fingerprint

_STEP_GRAPH_MODULE = "rolecast.pipeline.transfer"


def compute_run_key(
    options: TransferOptions, manifest: Manifest, inventory: Inventory | None, inherited_models: object
) -> str:
    """Return a digest of everything that a run's result depends on. That excludes paths and the worker count.

    ``manifest`` has the input hashes, and ``inherited_models`` identifies the models of ``options.using``.
    """
    text = options.text
    return compute_digest(
        compute_code_digest(_STEP_GRAPH_MODULE),
        manifest.versions,
        [(input_file.role, input_file.sha256) for input_file in manifest.inputs],
        isinstance(text, ParallelDocuments) and ["documents", text.segmented],
        [text.languages, text.columns, text.sheet, text.file_order],
        [manifest.source, text.target_format, text.tokenized, text.encoding, text.skip_damaged, options.one_based],
        [
            options.method,
            options.given,
            options.aligner,
            get_model_fingerprint(options.aligner.encoder),
            options.predicates,
        ],
        [_identify_analyzer(options.source), _identify_analyzer(options.target)],
        options.source_labeller and hash_path(options.source_labeller),
        inherited_models,
        identify_neural_config(resolve_neural_config(options)),
        inventory and inventory.to_json(),
    )


def compute_model_key(corpus: AlignedCorpus, config: TrainingConfig, inventory: Inventory | None) -> str:
    """Return a digest of everything that the models trained on ``corpus`` with ``config`` and ``inventory`` use."""
    return compute_digest(
        compute_code_digest(_STEP_GRAPH_MODULE),
        [get_shard_names(shards) for shards in (corpus.sources, corpus.targets, corpus.links)],
        [corpus.aligner, corpus.info, corpus.source_language],
        _identify_analyzer(Language(corpus.info.language or "", config.pipeline)),
        replace(config, neural=None),
        identify_neural_config(config.neural),
        inventory and inventory.to_json(),
    )


def _identify_analyzer(language: Language) -> tuple[str, ...]:
    try:
        return language.identify_analyzer()
    except RolecastError:  # No pipeline is needed if the input has its own syntax.
        return (language.code,)
