"""The options that `evaluate` and `suite` share, and where their results are saved as they grow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import tyro

from pyramid_env._support.errors import InputError

from .._support.files import PathLike, absolute, is_stream
from .arguments import Maybe, Output
from .outputs import check_outputs


@dataclass(frozen=True)
class ResultOptions:
    agents: Maybe[str] = None
    seed: int = 0
    """For agents that play at random."""
    jobs: int = 1
    """Worker processes; -1 for every core."""
    scheduler: Maybe[str] = None
    """The address of a Dask scheduler, in place of --jobs."""
    batch_size: Maybe[int] = None
    """Deals played at once. It does not change the result."""
    why: bool = False
    """Also say, in hindsight, by what kind of move each agent lost the deals that could be won."""
    on_illegal: Literal["fail", "lose"] = "fail"
    """An illegal move fails the agent; or it loses that game alone, and counts as a forfeit."""
    load: tyro.conf.UseAppendAction[tuple[Path, ...]] = ()
    """Open a result that --json wrote. Repeat it to merge several. Any --agents that it lacks are
    played on the same deals, and one that was stopped goes on where it was."""
    json: Maybe[Output] = None
    """Write the whole result here, as it grows."""
    csv: Maybe[Output] = None
    """Write a row for each deal here."""
    markdown: Maybe[Output] = None
    """Write the table here."""
    chart: Maybe[Output] = None
    """Write a chart here. Its suffix picks PNG, PDF or SVG."""
    html: Maybe[Output] = None
    """Write the whole result here as one web page, with replays."""

    @property
    def outputs(self) -> tuple[Output | None, ...]:
        return self.json, self.csv, self.markdown, self.chart, self.html

    @property
    def goes_on(self) -> bool:
        """Whether a loaded result is being updated in place, and not only reported on."""
        return self.json is not None and (
            self._is_loaded(self.json) or self._is_loaded(_beside(self.json))
        )

    def check_paths(self) -> bool:
        """Refuse outputs that cannot be written. True if one is standard output."""
        quiet = check_outputs(*self.outputs)
        others = (path for path in self.outputs if path is not self.json)  # It may update one.
        check_outputs(*others, inputs=self.load)
        if self.chart is not None:
            from .._support.figures import figure_format

            figure_format(self.chart)
        return quiet

    def for_playing(self, typed: set[str]) -> dict[str, Any]:
        """As `evaluate` takes them. What was not typed is left to any stored result."""
        names = {"jobs", "scheduler", "batch_size"} | ({"seed", "on_illegal", "regret"} & typed)
        return {name: getattr(self, name) for name in names}

    def growing_file(self) -> Path | None:
        """Beside any earlier result, so that a stop keeps both."""
        if self.json is None or self.json.is_stdout or is_stream(self.json):
            return None
        if self._is_loaded(self.json) or not Path(self.json).exists():
            return Path(self.json)
        if (beside := _beside(self.json)).exists() and not self._is_loaded(beside):
            raise InputError(
                f"{beside.name} holds a stopped result; give it to --load, or delete it"
            )
        return beside

    def _is_loaded(self, path: PathLike) -> bool:
        return Path(path).resolve() in [absolute(each).resolve() for each in self.load]


def _beside(path: PathLike) -> Path:
    return Path(path).with_suffix(f".partial{Path(path).suffix}")
