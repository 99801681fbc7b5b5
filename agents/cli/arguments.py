"""The kinds of option that commands share."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import tyro

from pyramid_env import SPLITS
from pyramid_env.rules import RULE_WORDS

from .outputs import OutputPath

Arguments = TypeVar("Arguments")
Value = TypeVar("Value")

_RULES_HELP = f"{RULE_WORDS}; commas combine them, as in open-stock,clear-all."
_STOCK_TOP_HELP = "Where the top of a typed stock is, unless its label says so."
Preset = Annotated[str, tyro.conf.arg(metavar="RULES", help=_RULES_HELP)]
OptionalPreset = Annotated[
    str | None,
    tyro.conf.arg(
        metavar="RULES",
        help=_RULES_HELP,
        help_behavior_hint="(default: those of any run or PySolFC game, or else standard)",
    ),
]
# An option that may be left out. Its own help says what then happens.
Maybe = Annotated[Value | None, tyro.conf.arg(help_behavior_hint="")]
Deal = Annotated[Maybe[str], tyro.conf.arg(metavar="DEAL")]
StockTop = Annotated[Literal["first", "last"], tyro.conf.arg(help=_STOCK_TOP_HELP)]
Output = Annotated[
    OutputPath,
    tyro.constructors.PrimitiveConstructorSpec(
        nargs=1,
        metavar="PATH",
        instance_from_str=lambda words: OutputPath(words[0]),
        is_instance=lambda value: isinstance(value, OutputPath),
        str_from_instance=lambda path: [str(path)],
    ),
]

if TYPE_CHECKING:
    Split = str
else:  # tyro takes its choices from a Literal, which a type checker cannot work out.
    Split = Literal[*SPLITS]

DEFAULT_ADVISER = "planner"


def parse(
    schema: type[Arguments],
    command: str,
    arguments: list[str],
    flag_pairs: bool = False,
    **options: Any,
) -> Any:
    return tyro.cli(
        schema,
        prog=f"pyramid {command}",
        args=arguments,
        config=(
            *([] if flag_pairs else [tyro.conf.FlagCreatePairsOff]),
            tyro.conf.DisallowNone,
            tyro.conf.HelptextFromCommentsOff,
        ),
        **options,
    )
