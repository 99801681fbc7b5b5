"""Which cards a removal left with no partner, and why."""

from collections.abc import Collection
from itertools import combinations

from pyramid_env import View
from pyramid_env.cards import ACE, KING, PAIR_TOTAL, SUITS, CardNamer, rank_of
from pyramid_env.rules import cannot_pair

from ..._support.wording import listing

_RANK_NAMES = {1: "Ace", 11: "Jack", 12: "Queen"}


def stranded_cards(view: View, in_piles: Collection[int]) -> list[tuple[int, int]]:
    """The fewest cards that must go and have too few partners, each as its place and its card.

    A place is a position in the pyramid, or is past those for a card of the stock or the waste.
    """
    rules, size = view.rules, len(view.pyramid)
    barred, cards = cannot_pair(rules).tolist(), [*enumerate([*view.pyramid, *in_piles])]

    def can_pair(first: int, second: int) -> bool:
        if max(first, second) < size:
            return not barred[first] >> second & 1
        return min(first, second) < size or rules.open_stock

    of_rank = {
        rank: [at for at, card in cards if rank_of(card) == rank] for rank in range(ACE, KING)
    }
    for count in range(1, SUITS + 1):
        for rank, places in of_rank.items():
            for needy in combinations([at for at in places if at < size or rules.clear_all], count):
                others = of_rank[PAIR_TOTAL - rank]
                if sum(any(can_pair(at, other) for at in needy) for other in others) < count:
                    return [cards[at] for at in needy]
    return []


def stranding_in_words(view: View, stranded: list[tuple[int, int]], name: CardNamer) -> str:
    """What follows "That stranded"."""
    (place, card), *others = stranded
    names, wanted = listing([name(each) for _, each in stranded]), PAIR_TOTAL - rank_of(card)
    partner = _RANK_NAMES.get(wanted, str(wanted))
    if others:
        return f"one of {names}: too few of the {partner}s that are left can ever pair with them"
    if place >= len(view.pyramid):
        return f"{names}: the pyramid has no {partner} left, and two cards outside it never pair"
    where = "over it or under it" if place else "over it"
    return (
        f"{names}, which can now never be removed: every {partner} that is left lies {where} "
        "in the pyramid, so the two are never uncovered together"
    )
