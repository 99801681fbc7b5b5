"""`suite`: the command of that name, from Python."""

from pyramid_env._support.checks import check_flag
from pyramid_env._support.errors import InputError

from ..._support.files import PathLike
from ..._support.workers import Workers
from ..growing import OnProgress, follow
from ..lineup import Agents
from ..planning import Options
from ..saving import GrowingFile
from .playing import grow_suite, new_suite, plan_suite
from .scoring import Suite
from .suite_file import read_suite, suite_json


def suite(
    agents: Agents,
    quick: bool = False,
    *,
    seed: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    on_illegal: str | None = None,
    on_progress: OnProgress | None = None,
    out: PathLike | None = None,
) -> Suite:
    """Give agents one score over the suite's four games. The other arguments are `evaluate`'s.

    Args:
        agents: As for `evaluate`. `{rules}` in a spec stands for each game's name.
        quick: Play a tenth of the validation deals in place of the test deals. Tune with this.
        out: A file, saved as the suite grows. If it exists, the suite goes on from there.
    """
    options = Options(Workers(jobs, scheduler, timeout), batch_size, seed, on_illegal)
    quick = check_flag("quick", quick)
    with GrowingFile(out, suite_json, is_loaded=True) as file:
        so_far = read_suite(file.path) if file.path and file.path.exists() else new_suite(quick)
        if so_far.quick != quick:
            raise InputError(f"{out} was played with quick={so_far.quick}")
        so_far, plans = plan_suite(so_far, agents, options)
        return follow(so_far, grow_suite(so_far, plans), file, on_progress, None)
