"""The models that ``transfer --using RUN`` inherits from an earlier run."""

from typing import NamedTuple

from rolecast.execution.file_hash import hash_path
from rolecast.execution.steps import StepRunner
from rolecast.global_model.model import read_global_model_info
from rolecast.model.options import TransferMethod
from rolecast.pipeline.refinement import REQUIRED_MODELS
from rolecast.runs.directory import RunDirectory
from rolecast.runs.models import ModelName, ModelPaths, copy_model


class InheritedModels(NamedTuple):
    run: RunDirectory
    paths: ModelPaths
    """The models that the run has trained so far. They include those that the new run's method requires."""

    def get_pipeline(self) -> str | None:
        """Return the pipeline that analyzes the models' input, or None if the run cannot have such models."""
        if ModelName.GLOBAL_MODEL in self.paths:  # Format version 1 records the pipeline only there.
            return read_global_model_info(self.paths[ModelName.GLOBAL_MODEL]).pipeline
        training = self.run.manifest.config.training
        return training.pipeline if training and self.run.manifest.model_key else None

    def identify_models(self, method: TransferMethod) -> object:
        """Return their part of the key of a run with ``method``. Training another model later does not change it."""
        names = {ModelName.ALIGNER, *REQUIRED_MODELS[method]} & self.paths.keys()
        hashes = {name.value: hash_path(self.paths[name]) for name in names}
        return self.run.manifest.model_key or self.run.manifest.key, hashes

    def copy_to_cache(self, runner: StepRunner) -> ModelPaths:
        """Return content-addressed copies in ``runner``'s cache, where every worker can read them."""
        copies = {name: runner.reserve_path(f"using-{hash_path(path)[:20]}") for name, path in self.paths.items()}
        for name, copy in copies.items():
            if not copy.exists():
                copy_model(self.paths[name], copy)
        return copies
