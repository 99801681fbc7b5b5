"""`pyramid plot`."""

from dataclasses import dataclass, field
from typing import Annotated

import tyro

from .._support.printable import printable
from .arguments import Maybe, OptionalPreset, Output, parse
from .games import parse_deals
from .outputs import OutputPath, check_outputs, write_output


@dataclass(frozen=True)
class Arguments:
    """Draw learning curves beside greedy and the ceiling, with a mean and a band for each group."""

    runs: tyro.conf.Positional[tuple[str, ...]]
    """Run folders, checkpoints, shipped agents such as ppo-cards, CSV files with the columns steps
    and win_rate, and SB3's evaluations.npz. name=run names one, and a quoted "name=runs/ppo-*"
    groups several."""
    out: Output = field(default_factory=lambda: OutputPath("curves.png"))
    """The figure. Its suffix picks PNG, PDF or SVG, and - sends a PNG to standard output."""
    rules: OptionalPreset = None
    """The rules that were played, which a file that names none needs. Shipped agents take these,
    or the other runs', or else standard."""
    deals: Maybe[str] = None
    """How many validation deals greedy and the ceiling are measured on; by default the most that
    any run used."""
    log_steps: bool = False
    """Make the step axis logarithmic. Step 0 still shows."""
    columns: Annotated[Maybe[str], tyro.conf.arg(metavar="STEPS,WINS")] = None
    """The two columns of CSV files that name them otherwise, such as Step,Value for TensorBoard."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "plot", arguments)
    quiet = check_outputs(args.out)
    deals = None if args.deals is None else parse_deals(args.deals)
    # Only the first comma divides, since W&B puts a run's name, commas and all, in the second.
    columns = None if args.columns is None else args.columns.partition(",")[::2]

    from .._support.figures import figure_bytes, figure_format
    from ..evaluation.curves.plotting import plot_curves

    file_format = figure_format(args.out)
    figure = plot_curves(
        args.runs, rules=args.rules, deals=deals, log_steps=args.log_steps, columns=columns
    )
    write_output(args.out, figure_bytes(figure, file_format))
    if not quiet:
        print(f"The figure is in {printable(str(args.out))}")
    return 0
