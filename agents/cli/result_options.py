"""The options that `evaluate` and `suite` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from .._support.files import absolute
from .arguments import Maybe, Output
from .outputs import check_outputs


@dataclass(frozen=True)
class ResultOptions:
    agents: Maybe[str] = None
    seed: Maybe[int] = None
    """For agents that play at random. By default 0, or a loaded result's."""
    jobs: int = 1
    """Worker processes; -1 for every core."""
    scheduler: Maybe[str] = None
    """The address of a Dask scheduler, in place of --jobs."""
    batch_size: Maybe[int] = None
    """Deals played at once. It does not change the result."""
    timeout: Maybe[float] = None
    """The seconds that an agent may take to load and play, summed over its workers. One that takes
    longer has failed, and the others play on."""
    why: bool = False
    """Also say, in hindsight, by what kind of move each agent lost the deals that could be won."""
    on_illegal: Maybe[Literal["fail", "lose"]] = None
    """By default an illegal move fails the agent. With lose, it loses that game alone, and counts
    as a forfeit."""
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
    def is_quiet(self) -> bool:
        """Whether an output has standard output to itself."""
        return any(path and path.is_stdout for path in self.outputs)

    @property
    def updates_in_place(self) -> bool:
        loaded = [absolute(path).resolve() for path in self.load]
        return self.json is not None and Path(self.json).resolve() in loaded

    def check_paths(self) -> None:
        """Refuse outputs that cannot be written."""
        check_outputs(*self.outputs)
        check_outputs(*self.outputs[1:], inputs=self.load)  # The JSON may update one.
        if self.chart is not None:
            from .._support.figures import figure_format

            figure_format(self.chart)
