"""Running tasks here, on joblib's workers, or on a Dask cluster. Results come back in order."""

import contextlib
import functools
import itertools
import os
import random
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, TypeVar

import pyramid_env
from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError

Output = TypeVar("Output")
Owner = TypeVar("Owner")
Tasks = Iterable[tuple[Any, ...]]

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60  # Time for one to start, or to be restarted.
_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_TO_REPLY = 2  # For a task to reach its worker, and its output to come back.
_TASKS_PER_THREAD = 4
_WORKER_DIED = "a worker process died: it crashed, or ran out of memory"


class ClusterLostError(ChildProcessError):
    """A cluster has no scheduler or no workers left, so trying again is of no use."""


class OverdueError(ChildProcessError):
    """A task outlasted the timeout, and its worker was ended."""

    def __init__(self, timeout: float | None) -> None:
        super().__init__(f"it took more than its timeout of {timeout:g} s")


@dataclass(frozen=True)
class Workers:
    """Where work runs: in `jobs` processes (-1 for every core), or on a Dask `scheduler`.

    With a `timeout`, even one job has a process of its own, since only that can always be ended.
    """

    jobs: int = 1
    scheduler: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.jobs != -1:
            check_integer("jobs", self.jobs, 1, 1024)
        if self.scheduler is not None and self.jobs != 1:
            raise InputError("give jobs or a scheduler, not both")
        if self.timeout is None:
            return
        if not isinstance(self.timeout, int | float) or not self.timeout > 0:
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout!r}")
        if self.scheduler is not None:
            raise InputError("a cluster's workers are not ours to end, so use jobs with a timeout")

    @property
    def is_local(self) -> bool:
        return self.jobs == 1 and self.scheduler is None and self.timeout is None

    def map(
        self, function: Callable[..., Output], tasks: Tasks
    ) -> contextlib.closing[Generator[Output, None, None]]:
        """Use in a `with`, which stops the work on leaving. Tasks are read lazily.

        Raises `ChildProcessError` if a task is lost with its worker.
        """
        if self.scheduler is not None:
            return contextlib.closing(_on_cluster(function, tasks, self.scheduler))
        if self.is_local:
            return contextlib.closing(function(*task) for task in tasks)
        # A worker that loads torch is taken for one that leaks, and replaced, at no loss.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        if self.timeout is None:
            return contextlib.closing(_on_joblib(function, tasks, self.jobs))
        return contextlib.closing(_in_time(function, tasks, self.jobs, self.timeout))

    def for_each(
        self,
        function: Callable[..., Output],
        owners: Sequence[Owner],
        tasks_left: Callable[[Owner], Tasks],
    ) -> Generator[tuple[Owner, Output | ChildProcessError], None, None]:
        """Each output with its task's owner, or the error that ends an owner's work.

        When a worker dies, any owner may be to blame, so each goes on alone.
        """
        sent: deque[Owner] = deque()

        def tasks_of(these: Sequence[Owner]) -> Iterator[tuple[Any, ...]]:
            for owner in these:
                for task in tasks_left(owner):
                    sent.append(owner)
                    yield task

        def with_work(these: Sequence[Owner]) -> list[Owner]:
            return [owner for owner in these if any(True for _ in tasks_left(owner))]

        for these in (owners, *([owner] for owner in owners)):
            sent.clear()
            try:
                if with_work(these):
                    with self.map(function, tasks_of(these)) as outputs:
                        yield from ((sent.popleft(), output) for output in outputs)
            except ClusterLostError as error:
                yield from ((owner, error) for owner in with_work(owners))
                return
            except ChildProcessError as error:
                if these is not owners or isinstance(error, OverdueError):
                    yield sent[0], error


def _on_joblib(
    function: Callable[..., Output], tasks: Tasks, jobs: int
) -> Generator[Output, None, None]:
    from joblib import Parallel, delayed

    options = {"initializer": _start_worker, "initargs": (os.getpid(),), "max_nbytes": None}
    pool = Parallel(jobs, return_as="generator", batch_size=1, **options)
    outputs = pool(delayed(function)(*task) for task in tasks)
    try:
        for output in outputs:  # noqa: UP028 - `yield from` would close it outside the filter.
            yield output
    except BrokenProcessPool as error:
        raise ChildProcessError(_WORKER_DIED) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # That tasks were cancelled is no news.
            outputs.close()


def _in_time(
    function: Callable[..., Output], tasks: Tasks, jobs: int, timeout: float
) -> Generator[Output, None, None]:
    """No task waits for a worker, so the time that it is given is its own."""
    from joblib import effective_n_jobs

    pool = _endable_pool(jobs := effective_n_jobs(jobs))
    try:
        wait([pool.submit(_warm_up, function) for _ in range(jobs)])
        for future in _ahead((pool.submit(function, *task) for task in tasks), jobs):
            if wait([future], timeout + _SECONDS_TO_REPLY).not_done:
                raise OverdueError(timeout)
            yield future.result()
    except BaseException as error:
        _endable_pool.cache_clear()
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenProcessPool):
            raise ChildProcessError(_WORKER_DIED) from error
        raise


@functools.cache
def _endable_pool(jobs: int) -> Any:
    """joblib's `Parallel` would run one job in this process."""
    from joblib.externals import loky

    threads = os.environ.get("OMP_NUM_THREADS", str(max(1, loky.cpu_count() // jobs)))
    return loky.ProcessPoolExecutor(
        jobs, initializer=_start_worker, initargs=(os.getpid(),), env={"OMP_NUM_THREADS": threads}
    )


def _ahead(futures: Iterator[Output], count: int) -> Iterator[Output]:
    """Each in turn, with `count` of them started."""
    started = deque(itertools.islice(futures, count))
    while started:
        yield started.popleft()
        started.extend(itertools.islice(futures, 1))


def _warm_up(_function: object) -> None:
    """Starting a worker, importing a task's function and compiling the game are our time."""
    game, games = pyramid_env.PyramidEnv(), pyramid_env.GameBatch("standard", range(1))
    game.reset(options={"game": games[0]})
    observation = game.step(pyramid_env.DRAW)[0]
    games.play([pyramid_env.DRAW])
    games.keep(~games.over)
    games.observe()
    [move.strands for move in pyramid_env.legal_moves(observation, "standard")]


def _start_worker(parent: int) -> None:
    """Runs in each of joblib's processes, and not where its workers are threads."""
    sys.stdout = sys.stderr  # The parent may be writing a result to the output that they share.
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)


def _on_cluster(
    function: Callable[..., Output], tasks: Tasks, address: str
) -> Generator[Output, None, None]:
    try:
        import distributed
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise InputError(
            'a scheduler needs Dask; in a checkout: pip install ".[cluster]"'
        ) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # What it raises depends on the address's scheme.
        raise InputError(
            f"no Dask scheduler answers at {address}: {error}. Give its own address and not its "
            "dashboard's, with any certificates in Dask's configuration"
        ) from None
    with client:
        # Dask would walk a task's own arguments, looking for graphs inside them.
        calls = (functools.partial(_on_dask_worker, function, *task) for task in tasks)
        try:
            window = _TASKS_PER_THREAD * _wait_for_threads(client)
            for future in _ahead((client.submit(call, pure=False) for call in calls), window):
                yield _output_of(future, client)
        except dask.KilledWorker as error:
            raise ChildProcessError(_WORKER_DIED) from error
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
                raise ClusterLostError(f"the scheduler at {address} was lost") from error
            raise


def _on_dask_worker(function: Callable[..., Output], *task: Any) -> Output:
    # Dask sizes its messages by a sample, and would draw it from a game's seeded `random`.
    vars(sys.modules["dask.sizeof"])["random"] = random.Random()
    return function(*task)


def _output_of(future: Any, client: Any) -> Any:
    """Left to itself, Dask would wait for good once its last worker is gone."""
    while not future.done():
        try:
            return future.result(timeout=_SECONDS_BETWEEN_LOOKS)
        except TimeoutError:
            _wait_for_threads(client)
    return future.result()


def _wait_for_threads(client: Any) -> int:
    deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise ClusterLostError(
                f"the cluster has had no workers for {_SECONDS_WITHOUT_WORKERS} seconds"
            )
        time.sleep(_SECONDS_BETWEEN_LOOKS / 10)
    return int(threads)
