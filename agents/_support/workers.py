"""Running tasks here, on joblib's workers, or on a Dask cluster. Results come back in order."""

import contextlib
import functools
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, TypeVar

from pyramid_env._support.checks import check_integer

Output = TypeVar("Output")
Tasks = Iterable[tuple[Any, ...]]

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_TASKS_PER_THREAD = 4


@dataclass(frozen=True)
class Workers:
    """Where work runs: in `jobs` processes (-1 for every core), or on a Dask `scheduler`."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs != -1:
            check_integer("jobs", self.jobs, 1, 1024)
        if self.scheduler is not None and self.jobs != 1:
            raise ValueError("give jobs or a scheduler, not both")

    @property
    def is_local(self) -> bool:
        return self.jobs == 1 and self.scheduler is None

    def map(
        self, function: Callable[..., Output], tasks: Tasks
    ) -> contextlib.closing[Generator[Output, None, None]]:
        """Use in a `with`, which stops the work on leaving. Tasks are read lazily."""
        if self.scheduler is not None:
            return contextlib.closing(_on_cluster(function, tasks, self.scheduler))
        if self.is_local:
            return contextlib.closing(function(*task) for task in tasks)
        return contextlib.closing(_on_joblib(function, tasks, self.jobs))


def _on_joblib(
    function: Callable[..., Output], tasks: Tasks, jobs: int
) -> Generator[Output, None, None]:
    from joblib import Parallel, delayed

    # joblib takes a worker that loads torch for one that leaks, and replaces it, at no loss.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    pool = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    outputs = pool(delayed(function)(*task) for task in tasks)
    try:
        for output in outputs:  # noqa: UP028 - `yield from` would close it outside the filter.
            yield output
    except BrokenProcessPool as error:
        raise ChildProcessError(
            "a worker process died: it crashed, or ran out of memory"
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # That tasks were cancelled is no news.
            outputs.close()


def _on_cluster(
    function: Callable[..., Output], tasks: Tasks, address: str
) -> Generator[Output, None, None]:
    try:
        import distributed
    except ImportError:
        raise ValueError(
            'a scheduler needs Dask; in a checkout: pip install ".[cluster]"'
        ) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        window = _TASKS_PER_THREAD * sum(client.nthreads().values())
        pending: deque[Any] = deque()
        try:
            for task in tasks:
                # Dask would walk a task's own arguments, looking for graphs inside them.
                pending.append(client.submit(functools.partial(function, *task), pure=False))
                if len(pending) > window:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except (dask.KilledWorker, CancelledError) as error:
            raise ChildProcessError(f"the cluster could not finish a task: {error}") from error
