"""Worker pools that map a function over shards, on threads, processes or a Dask cluster."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from rolecast.errors import RolecastError, build_missing_extra_error
from rolecast.utils.progress import log

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker uses one core, so the libraries that it calls must be single-threaded.
_THREAD_COUNT_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"
# By default loky treats 300 MB of growth as a memory leak, but loading a parser allocates that much.
_WORKER_ENVIRONMENT = dict.fromkeys(_THREAD_COUNT_VARIABLES, "1") | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
_IDLE_TIMEOUT_SECONDS = 30
_MIN_CLUSTER_POOL_SIZE = 32  # A job queue adds workers over time, and they need pending tasks.


def resolve_worker_count(workers: int | None) -> int:
    """Return ``workers`` after validating it, or the number of cores available to this process if it is None."""
    if workers is None:
        from loky import cpu_count

        return int(cpu_count())
    if workers < 1:
        raise RolecastError(f"--workers is {workers}, but it must be at least 1.")
    return workers


def split_into_batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Yield ``items`` in lists of length ``size``. The last list may be shorter."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Pool(NamedTuple):
    """An executor and its number of concurrent tasks. With ``executor=None``, tasks run in the calling thread."""

    executor: Executor | None
    size: int
    broadcast: Callable[[Any], Any] = lambda function: function
    """Sends a function, which may reference a large model, to the workers once instead of with each shard."""

    @property
    def thread_count(self) -> int:
        """The number of its tasks that run at the same time in one process."""
        return self.size if isinstance(self.executor, ThreadPoolExecutor) else 1

    def map(self, function: Callable[[Item], Result], shards: Iterable[Item]) -> Iterator[Result]:
        """Yield ``function(shard)`` for ``shards`` in order, with at most ``2 * size + 1`` tasks pending."""
        remaining = iter(shards)
        first_shards = list(islice(remaining, 2))
        if self.executor is None or len(first_shards) < 2:  # One shard does not justify a worker's startup time.
            yield from map(function, chain(first_shards, remaining))
            return
        pending: deque[Future[Result]] = deque()
        remote_function = self.broadcast(function)
        for shard in chain(first_shards, remaining):
            pending.append(self.executor.submit(operator.call, remote_function, shard))
            if len(pending) > 2 * self.size:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def open_thread_pool(workers: int | None) -> Iterator[Pool]:
    """Yield a pool of ``workers`` threads (by default one per core), for functions that release the GIL."""
    from threadpoolctl import threadpool_limits

    size = resolve_worker_count(workers)
    executor = ThreadPoolExecutor(size)
    try:
        with threadpool_limits(1):
            yield Pool(executor if size > 1 else None, size)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def open_process_pool(workers: int | None) -> Iterator[Pool]:
    """Yield a pool of ``workers`` processes (by default one per core).

    The processes start on first use. They work from a notebook and from a script with no ``__main__`` guard.
    """
    size = resolve_worker_count(workers)
    if size == 1:
        with open_thread_pool(1) as pool:
            yield pool
        return
    from loky import ProcessPoolExecutor

    # Idle workers exit after the timeout, so a killed run leaves no orphan processes.
    executor = ProcessPoolExecutor(size, timeout=_IDLE_TIMEOUT_SECONDS, env=_WORKER_ENVIRONMENT)
    try:
        yield Pool(executor, size)
    except BrokenExecutor as error:
        raise RolecastError(
            f"A worker process died, possibly out of memory. Rerun with --workers below {size}."
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def open_cluster_pool(scheduler: str) -> Iterator[Pool]:
    """Yield a pool on the Dask ``scheduler`` (an address). Its workers must share this process's file system."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise build_missing_extra_error("--scheduler", "cluster") from None
    try:
        client: Any = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RolecastError(
            f"Cannot connect to the Dask scheduler {scheduler} ({error}). Check --scheduler."
        ) from error
    with client:
        if not client.nthreads():
            log.info("Waiting for the scheduler's first worker.")
            client.wait_for_workers(1)

        def broadcast_function(function: Any) -> Any:
            # Unlike scattered data, a task's result can be recomputed if the worker that stores it dies.
            return client.submit(partial, function, pure=False)

        size = max(sum(client.nthreads().values()), _MIN_CLUSTER_POOL_SIZE)
        try:
            yield Pool(client.get_executor(pure=False), size, broadcast_function)
        except KilledWorker as error:
            raise RolecastError(
                "Dask workers died repeatedly on one shard. Increase their memory and rerun."
            ) from error
