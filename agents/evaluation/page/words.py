"""The game and a result in plain words, for a reader who has not seen the manual."""

from pyramid_env import Rules
from pyramid_env.notation.sizes import SIZES

from ..._support.printable import printable
from ..._support.wording import listing
from ..comparisons import compare
from ..reports.tables import deals_in_words, decimals, runs_in
from ..results import Result
from ..statistics import SIGNIFICANCE
from .figures import Bar, ranked


def game_in_words(rules: Rules) -> str:
    size = SIZES[rules.rows]
    goal = f"all {size.deck} cards" if rules.clear_all else "them all"
    deck = "" if rules.rows == Rules().rows else f" from a short deck of {size.deck}"
    passes = "once" if rules.passes == 1 else f"in up to {rules.passes} passes"
    again = ", which is turned over for each new pass" * (rules.passes > 1)
    tops = "of the waste or of the stock, which is face up" if rules.open_stock else "of the waste"
    overlap = "; a card may also pair with one that it alone covers" * rules.overlap
    return (
        f"{size.pyramid} cards{deck} are dealt face up in a pyramid, and you win by removing "
        f"{goal}: in pairs that add up to 13 (an Ace is 1, a Jack 11, a Queen 12), or a King "
        f"alone. The other {size.stock} lie face down in the stock, which you go through {passes}, "
        f"drawing one card at a time onto a pile called the waste{again}. "
        f"You may take only pyramid cards that nothing covers and the top card {tops}{overlap}, "
        "and you lose when no move is left."
    )


def result_in_words(result: Result) -> str:
    """One sentence. It names no sole winner where the lead may be luck."""
    deals, scores = deals_in_words(result), ranked(result)
    if not scores:
        return f"No program has a result for the {deals}."
    names = [printable(score.name) for score in scores]
    rates = [f"{score.win_rate:.{decimals(result)}%}" for score in scores]
    if len(scores) == 1:
        return f"The program {names[0]} won {rates[0]} of {deals}."
    among = f"Of {len(scores)} programs that each played {deals}"
    if (tied := sum(score.win_rate == scores[0].win_rate for score in scores)) > 1:
        return f"{among}, {listing(names[:tied])} tied for the most wins, with {rates[0]}."
    best, next_best = (result._runs(runs_in(score)) for score in scores[:2])
    (lead,) = compare([best], next_best, len(scores) - 1)
    first, second = f"{names[0]} won the most ({rates[0]})", f"{names[1]} ({rates[1]})"
    if lead.p_bonferroni < SIGNIFICANCE:
        return f"{among}, {first}, ahead of {second} by more than luck would explain."
    return f"{among}, {first}, but its lead over {second} may be luck."


def scores_in_words(bars: list[Bar]) -> str:
    """For a suite's scores, the highest first."""
    if not bars:
        return "No program has one here."
    first, *others = (f"{printable(bar.name)} ({bar.value:z.1f})" for bar in bars)
    if not others:
        return f"The only one here is that of {first}."
    (lowest, _), (_, highest) = (bar.interval or (bar.value, bar.value) for bar in bars[:2])
    if lowest > highest:
        return f"The highest is that of {first}, ahead of {others[0]}."
    return f"The highest is that of {first}, but its lead over {others[0]} may be luck."
