"""Dealing again where a game has ended.

Under a plain `vmap` every row would deal at every step, which makes a step ten times as slow.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ..rules import Rules
from .dynamics import State, deal, either

_ROWS_FOR_EACH_DEAL = 128  # A round deals this share of a batch, and rounds go on until all have.


def deal_again(done: Array, key: Array, state: State, rules: Rules) -> State:
    """A new deal if the game is `done`, and otherwise the same state."""
    one = jax.custom_batching.custom_vmap(
        lambda done, key, state: either(done, deal(key, rules), state)
    )
    one.def_vmap(partial(_deal_ended_rows, rules))
    dealt: State = one(done, key, state)
    return dealt


def _deal_ended_rows(rules: Rules, count: int, is_batched: Any, *arguments: Any) -> Any:
    done, keys, states = jax.tree.map(
        lambda each, batched: each if batched else jnp.broadcast_to(each, (count, *each.shape)),
        list(arguments),
        is_batched,
    )
    size = -(-count // _ROWS_FOR_EACH_DEAL)
    (ended,) = jnp.nonzero(done, size=count + size, fill_value=count)

    def one_round(number: Array, states: State) -> State:
        rows = jax.lax.dynamic_slice_in_dim(ended, number * size, size)
        dealt = jax.vmap(partial(deal, rules=rules))(keys[rows])
        return State(*(a.at[rows].set(b, mode="drop") for a, b in zip(states, dealt, strict=True)))

    states = jax.lax.fori_loop(0, -(-done.sum() // size), one_round, states)
    return states, jax.tree.map(lambda _: True, states)
