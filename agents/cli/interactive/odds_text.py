"""Odds in plain words."""

from pyramid_env import Advice, MoveOdds, View
from pyramid_env.cards import CardNamer


def odds_lines(advice: Advice, view: View, name: CardNamer) -> list[str]:
    """A line for each move, best first."""
    return [
        f"{'>' if move is advice.moves[0] else ' '} {_share(move, advice):>7}  "
        f"{'' if move.chance is None else f'true {move.chance:6.1%}  '}"
        f"{view.describe(move.action, name)}{_undecided(move, advice)}"
        for move in advice.moves
    ]


def meaning(advice: Advice) -> str:
    """What the figures in `odds_lines` say, and how sure they are."""
    if advice.exact:
        return "No card is unseen, so this is exact: a move that wins does so with perfect play."
    tried = f"All {advice.stocks:,} were tried." if advice.stocks > 1 else "Only one is possible."
    if points := 100 * advice.margin:
        tried = f"{advice.stocks:,} were tried at random, so allow {points:.1f} points either way."
    if advice.moves[0].chance is not None:
        tried += " The true chance is exact, for the best play that cannot see the stock."
    return (
        "Odds are the share of the possible stocks that could still be won after the move, if play "
        f"from there were perfect. You cannot see the stock, so expect less. {tried}"
    )


def best_figure(move: MoveOdds, advice: Advice) -> str:
    """A move's true chance where that is known, and otherwise its odds."""
    return _share(move, advice) if move.chance is None else f"{move.chance:.1%}"


def basis(advice: Advice) -> str:
    """What `best_figure` gives, and whether it is exact."""
    if advice.exact:
        return "Exact, since no card is unseen:"
    if advice.moves[0].chance is not None:
        return "Exact chance of a win, with the best play that cannot see the stock:"
    return f"Estimated: the share of {advice.stocks:,} possible stocks that perfect play could win:"


def odds_sentence(advice: Advice, action: int) -> str:
    """One move's odds, with their meaning."""
    move = advice.odds_of(action)
    if not advice.exact:
        truth = (
            ""
            if move.chance is None
            else f" Your true chance with the best play is {move.chance:.1%}."
        )
        return (
            f"After it, perfect play could win {move.winnable:.1%} of the possible stocks"
            f"{_undecided(move, advice)}.{truth}"
        )
    if move.unknown:
        return "The search reached its limit before it could tell whether that wins."
    if move.winnable:
        return "After it, perfect play wins."
    if advice.moves[0].winnable:
        return "That loses, but another move wins."
    return "That loses, and no other move is known to win."


def _share(move: MoveOdds, advice: Advice) -> str:
    if advice.exact:
        return "unknown" if move.unknown else "wins" if move.winnable else "loses"
    return f"{move.winnable:.1%}"


def _undecided(move: MoveOdds, advice: Advice) -> str:
    return f" ({move.unknown:.1%} more undecided)" if move.unknown and not advice.exact else ""
