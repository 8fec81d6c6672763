"""Running steps over shards, with a content-addressed cache of their results.

A result's file name is a digest of its input shards' names, the step's settings and the step's code. Files are
written atomically, so a file that exists under that name is complete and current.
"""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from rolecast.execution.code_digest import compute_code_digest
from rolecast.execution.shards import SHARD_EXTENSION, encode_shard, reduce_gc_frequency, write_shard
from rolecast.utils.files import write_bytes
from rolecast.utils.hashing import compute_digest
from rolecast.utils.progress import log, show_progress, track_progress
from rolecast.utils.workers import Pool, open_cluster_pool, open_process_pool, open_thread_pool

Records = Sequence[object]


class Step(NamedTuple):
    name: str
    description: str
    """Shown in the log and the progress bar."""
    module: str
    """The ``__name__`` of the module that implements the step. Its imports determine the code digest."""

    def compute_key(self, *inputs: object) -> str:
        """Return the cache key of the result for ``inputs``, which must be serializable as JSON."""
        return f"{self.name}-{compute_digest(compute_code_digest(self.module), inputs)}"


class StepRunner:
    """Runs steps and caches their results in ``cache_directory``.

    ``pool`` runs Python code, and ``kernel_pool`` runs compiled code that releases the GIL.
    """

    def __init__(self, cache_directory: Path, pool: Pool, kernel_pool: Pool) -> None:
        self.cache_directory, self.pool, self.kernel_pool = cache_directory, pool, kernel_pool
        self.seconds: dict[str, float] = {}
        """Wall time by step name."""
        self._live_paths: set[Path] = set()

    def reserve_path(self, name: str, directory: Path | None = None) -> Path:
        """Return the path of the result ``name`` in ``directory`` or the cache, and mark it as not stale."""
        path = (directory or self.cache_directory) / name
        self._live_paths.add(path)
        return path

    @contextmanager
    def measure_time(self, name: str) -> Iterator[None]:
        """Add the block's wall time to ``seconds[name]``."""
        start = time.perf_counter()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - start, 2)

    @contextmanager
    def use_temporary_workers(self) -> Iterator[None]:
        """Run the block's steps in processes that exit with it and so free their memory. A cluster is unaffected."""
        previous_pool = self.pool
        with ExitStack() as stack:
            if previous_pool is not self.kernel_pool:
                self.pool = stack.enter_context(open_process_pool(previous_pool.size))
            try:
                yield
            finally:
                self.pool = previous_pool

    @contextmanager
    def use_threads(self) -> Iterator[None]:
        """Run the block's steps on ``kernel_pool``, whose threads share one copy of a model."""
        previous_pool, self.pool = self.pool, self.kernel_pool
        try:
            yield
        finally:
            self.pool = previous_pool

    def store_shard(self, name: str, records: Records) -> Path:
        """Cache ``records`` that no step produced, under the prefix ``name`` and their hash. Return the path."""
        content = encode_shard(records)
        path = self.reserve_path(f"{name}-{sha256(content).hexdigest()[:20]}{SHARD_EXTENSION}")
        if not path.exists():
            with write_bytes(path) as stream:
                stream.write(content)
        return path

    def build_file(self, step: Step, build: Callable[[Path], None], *inputs: object) -> Path:
        """Return the path of ``step``'s result for ``inputs``. If it is missing, ``build`` writes it atomically."""
        path = self.reserve_path(step.compute_key(*inputs))
        if not path.exists():
            with self.measure_time(step.name):
                build(path)
        return path

    def map_shards(
        self, step: Step, function: Callable[..., Records], *inputs: Sequence[Path], settings: object = None
    ) -> list[Path]:
        """Apply ``function`` to each shard that has no cached result, and return all the output shards.

        Args:
            step: The step that ``function`` implements.
            function: Takes one path from each of ``inputs``, and returns the output shard's records.
            inputs: Lists of content-addressed shards, of equal length.
            settings: Must differ between any two calls that could give different records for the same paths.
        """
        wrapped = partial(_wrap_output, function)
        return self.map_shards_to_many(step, wrapped, *inputs, settings=settings, directories=[None])[0]

    def map_shards_to_many(
        self,
        step: Step,
        function: Callable[..., Sequence[Records]],
        *inputs: Sequence[Path],
        settings: object,
        directories: Sequence[Path | None],
    ) -> list[list[Path]]:
        """Like :meth:`map_shards`, for a ``function`` that computes several outputs from one decoding of its input.

        It returns a list of records for each of ``directories``, where None is the cache. The result has a list of
        shards for each.
        """
        tasks = []
        for input_paths in zip(*inputs, strict=True):
            key = step.compute_key(settings, get_shard_names(input_paths))
            output_paths = tuple(
                self.reserve_path(f"{key}-{index}{SHARD_EXTENSION}", directory)
                for index, directory in enumerate(directories)
            )
            tasks.append((output_paths, input_paths))
        # Identical shards have the same outputs, and are computed once.
        pending = {outputs: paths for outputs, paths in tasks if not all(map(Path.exists, outputs))}
        if pending:
            cached_count = sum(outputs not in pending for outputs, _ in tasks)
            detail = f", with {cached_count} of {len(tasks)} shards already done" if cached_count else ""
            log.info("%s%s.", step.description, detail)
        with self.measure_time(step.name), show_progress(step.description, len(pending)) as advance:
            for _ in track_progress(self.pool.map(partial(_run_task, function), pending.items()), advance):
                pass
        return [[outputs[index] for outputs, _ in tasks] for index in range(len(directories))]

    def remove_stale_files(self, *directories: Path) -> None:
        """Delete everything in the cache and in ``directories`` that this runner has not used."""
        for directory in (self.cache_directory, *directories):
            for path in set(directory.glob("*")) - self._live_paths:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()


@contextmanager
def open_pools(workers: int | None, scheduler: str | None) -> Iterator[tuple[Pool, Pool]]:
    """Yield a runner's ``pool`` and ``kernel_pool``: the Dask ``scheduler``'s, or local ones of size ``workers``."""
    if scheduler:
        with open_cluster_pool(scheduler) as pool:
            yield pool, pool
    else:
        with open_process_pool(workers) as pool, open_thread_pool(workers) as kernel_pool:
            yield pool, kernel_pool


def get_shard_names(paths: Sequence[Path]) -> list[str]:
    """Return the file names of ``paths``, which identify their contents in a cache key."""
    return [path.name for path in paths]


def _wrap_output(function: Callable[..., Records], *input_paths: Path) -> list[Records]:
    return [function(*input_paths)]


def _run_task(function: Callable[..., Sequence[Records]], task: tuple[Sequence[Path], Sequence[Path]]) -> None:
    output_paths, input_paths = task
    with reduce_gc_frequency():
        for path, records in zip(output_paths, function(*input_paths), strict=True):
            if not path.exists():
                write_shard(path, records)
