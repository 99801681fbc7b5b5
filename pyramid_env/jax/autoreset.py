"""Dealing again where a game has ended.

Under a plain `vmap` every row would deal at every step, which makes a step ten times as slow.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ..rules import Rules
from .dynamics import State, deal, either, varying_as

_ROWS_FOR_EACH_DEAL = 128  # A round deals this share of a batch, and rounds go on until all have.


def deal_again(done: Array, key: Array, state: State, rules: Rules) -> State:
    """A new deal if the game is `done`, and otherwise the same state."""
    one = jax.custom_batching.custom_vmap(
        lambda done, key, state: either(done, _next_deal(rules, key, state.salt), state)
    )
    one.def_vmap(partial(_deal_ended_rows, rules))
    dealt: State = one(done, key, state)
    return dealt


def _next_deal(rules: Rules, key: Array, salt: Array) -> State:
    """With the last game's salt, a key that is used again still gives a new deal."""
    return deal(jax.random.fold_in(key, salt), rules)


def _deal_ended_rows(rules: Rules, count: int, is_batched: Any, *arguments: Any) -> Any:
    done, keys, before = jax.tree.map(
        lambda each, batched: each if batched else jnp.broadcast_to(each, (count, *each.shape)),
        list(arguments),
        is_batched,
    )
    size = -(-count // _ROWS_FOR_EACH_DEAL)
    # The last round is filled up with the first ended row, which gets the same deal again.
    (ended,) = jnp.nonzero(done, size=count + size, fill_value=done.argmax())

    def one_round(number: Array, states: State) -> State:
        rows = jax.lax.dynamic_slice_in_dim(ended, number * size, size)
        dealt = jax.vmap(partial(_next_deal, rules))(keys[rows], before.salt[rows])
        return State(*(a.at[rows].set(b) for a, b in zip(states, dealt, strict=True)))

    states = jax.lax.fori_loop(0, -(-done.sum() // size), one_round, varying_as(done[0], before))
    return states, jax.tree.map(lambda _: True, states)
