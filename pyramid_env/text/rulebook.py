"""The rules in words."""

from ..cards import PAIR_TOTAL, SUITS
from ..notation.position import GONE
from ..notation.sizes import SIZES
from ..rules import Rules, as_rules
from .marks import ANSWER_FORM
from .turn import card_name


def rules_text(rules: Rules | str) -> str:
    """The rules and the form of an answer, for a language model's system prompt."""
    rules = as_rules(rules)
    size = SIZES[rules.rows]
    goal = "every card, the stock and the waste too" if rules.clear_all else "the whole pyramid"
    lines = [
        f"You are playing Pyramid Solitaire. You win by removing {goal}. "
        "You lose when no move is legal.",
        f"The deck has {SUITS} cards of each of these ranks: "
        f"{' '.join(map(card_name, sorted(size.ranks)))}. "
        "A counts 1, J 11, Q 12 and K 13. Suits play no part.",
        f"{size.pyramid} cards are dealt face up, in a pyramid of {rules.rows} rows. "
        f"The other {size.stock} are the stock, shuffled and face down.",
        "A card's lane is its place in its row, counted from 0 on the left. A card in lane n is "
        f"covered by those in lanes n and n+1 of the row below, until they are gone ({GONE}).",
        "Uncovered pyramid cards and the top of the waste are playable."
        + " The top of the stock is face up and playable too." * rules.open_stock,
        f"A move removes two playable cards that total {PAIR_TOTAL}, or removes a playable K, or "
        "draws the top of the stock onto the waste. You may draw even when you could remove. "
        "Removing the top of the waste uncovers the card beneath it.",
    ]
    if rules.overlap:
        lines.append("An uncovered card may also pair with a card that it alone still covers.")
    lines.append(
        f"You get {rules.passes} passes through the stock. Once it is empty, the move that starts "
        "the next pass turns the waste over to be the stock, in the order it was drawn."
        if rules.passes > 1
        else "You get one pass through the stock: the waste is never turned over."
    )
    return "\n".join([*lines, f"You may reason first. {ANSWER_FORM}"])
