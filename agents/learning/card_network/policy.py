"""A network over the cards that are left."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyramid_env import Rules
from pyramid_env._support.checks import check_flag, check_integer
from pyramid_env._support.errors import InputError
from pyramid_env.cards import ACE, RANKS
from pyramid_env.layout import ROW_OF, ROWS, STOCK_SIZE
from pyramid_env.observation import field_of
from pyramid_env.rules import as_rules

from . import graph as cards
from .message_passing import (
    MESSAGE_WIDTH,
    Weights,
    is_transformed,
    nodes_of_games,
    pass_messages,
    sum_rows,
)
from .simd import VECTOR

ILLEGAL = -1e9  # Finite, so that a finished game's row gives no NaN.
_USUAL_NODES = 32  # A game's sum is divided by this, which keeps its count of cards visible.
_BLOCK_ROWS = 64
_RAMP = 4


class CardPolicy(nn.Module):
    """A policy and a value from where the cards lie, with no hand-made estimate.

    Each card that is left is a node. In each layer it sums messages from the cards that it totals
    13 with, those of its own rank, those over it, those under it, and its whole game. It never
    learns a rank, so games that differ only in the names of their ranks get the same outputs. A
    removal's logit comes from its cards' vectors, and the draw's is 0.

    Args:
        rules: A `Rules` or a preset's name.
        width: The length of each card's vector, rounded up to a multiple of 16.
        depth: How many layers.
        memory: If false, it has no use for the memory keys, and sees only the face-up cards.
    """

    def __init__(
        self, rules: Rules | str = "standard", width: int = 32, depth: int = 4, memory: bool = True
    ) -> None:
        super().__init__()
        self.memory = check_flag("memory", memory)
        self.rules, self.depth = as_rules(rules), check_integer("depth", depth, 0)
        self.width = width = -(-check_integer("width", width, 1) // VECTOR) * VECTOR
        self.tag_basis: Tensor
        self.register_buffer("tag_basis", _tag_basis(), persistent=False)
        self.tags = nn.Parameter(0.3 * torch.randn(self.tag_basis.shape[1], width))
        # The layers' matrices are stacked, so that an optimiser can take them all in one call.
        # Stored weights fix their names.
        self.listen = _matrices(depth, width + MESSAGE_WIDTH, width, gain=0.7)
        self.game = _matrices(depth, width, width, gain=0.5)
        self.bias = nn.Parameter(torch.zeros(depth * width))
        self.change = _matrices(depth, width, width, gain=0.2)
        self.removal = _Head(3 * width, 2 * width)
        self.value = _Head(width, 2 * width)

    def forward(
        self, observations: Mapping[str, Any], rank_vectors: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits `(n, 46)` and values `(n,)`, for a batch of observations as arrays or tensors.

        `rank_vectors`, of shape `(n, 13, width)` from the Ace up, are added to the cards of each
        rank before the first layer. A memory of your own can come in that way.
        """
        if is_transformed():
            observations = {key: _unwrapped(values) for key, values in observations.items()}
        seen = observations if self.memory else cards.face_up(observations)
        graph = cards.card_graph(seen, self.rules)
        added = None
        if rank_vectors is not None:
            if rank_vectors.shape != (shape := (len(graph.sizes), RANKS, self.width)):
                raise InputError(f"rank_vectors must have the shape {shape}")
            places = RANKS * graph.games + cards.node_ranks(seen) - ACE
            added = _pick(rank_vectors.flatten(0, 1), places)
        nodes = self._node_vectors(graph, added)
        games = self._game_vectors(nodes, graph)

        legal = field_of(observations, "action_mask") != 0
        rows, actions, *of_cards = graph.removals.T.astype(np.int64)
        first, second = (self._normalised(_pick(nodes, each)) for each in of_cards)
        removals = torch.cat([first + second, (first - second).abs(), _pick(games, rows)], dim=1)
        scores = self.removal(removals)
        illegal = max(ILLEGAL, torch.finfo(scores.dtype).min / 2)  # float16 ends at -65,504.
        logits = torch.tensor(np.where(legal, 0, illegal), dtype=scores.dtype, device=scores.device)
        where = tuple(torch.as_tensor(index, device=scores.device) for index in (rows, actions))
        return logits.index_put(where, scores), self.value(games)

    def _node_vectors(self, graph: cards.CardGraph, added: Tensor | None) -> Tensor:
        """In float32 at least: trained vectors grow far past float16's range until normalised."""
        dtype = torch.promote_types(self.tags.dtype, torch.float32)
        basis, tags, listen, game, bias, change = (
            each.to(dtype)
            for each in (self.tag_basis, self.tags, self.listen, self.game, self.bias, self.change)
        )
        biases = bias.view(self.depth, 1, self.width)
        stacks = Weights(listen, game / _USUAL_NODES, biases, change)
        with torch.autocast(tags.device.type, enabled=False):
            nodes = sum_rows(basis @ tags, graph.tags, len(graph.games))
            return pass_messages(nodes if added is None else nodes + added, graph, stacks)

    def _game_vectors(self, nodes: Tensor, graph: cards.CardGraph) -> Tensor:
        return self._normalised(sum_rows(nodes, nodes_of_games(graph), len(graph.sizes)))

    def _normalised(self, vectors: Tensor) -> Tensor:
        return nn.functional.layer_norm(vectors, vectors.shape[1:]).to(self.tags.dtype)


def values_alone(policy: CardPolicy, observations: Mapping[str, Any]) -> Tensor:
    """The values of a policy that has memory, without the cost of its logits."""
    graph = cards.card_graph(observations, policy.rules)
    values: Tensor = policy.value(policy._game_vectors(policy._node_vectors(graph, None), graph))
    return values


class _Head(nn.Module):
    """One number for each row."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.output = nn.Parameter(0.02 * torch.randn(hidden))

    def forward(self, rows: Tensor) -> Tensor:
        # A matrix product's last bits depend on its size, so it is padded to whole blocks.
        padded = nn.functional.pad(rows, (0, 0, 0, -len(rows) % _BLOCK_ROWS))
        outputs: Tensor = (self.hidden(padded).relu() * self.output).sum(dim=1)
        return outputs[: len(rows)]


def _tag_basis() -> Tensor:
    """Each tag's vector is a mix of learned ones: its own, and some that near places share."""
    counts = np.arange(STOCK_SIZE + 1)[:, None]
    ramps = np.clip((counts - np.arange(0, STOCK_SIZE, _RAMP)) / _RAMP, 0, 1) - 0.5
    shared = dict.fromkeys(
        [cards.WASTE_DEPTH, cards.DRAW_ORDER, cards.STOCK_COUNT, cards.WASTE_COUNT], ramps
    )
    shared[cards.POSITION] = 0.7 * (ROW_OF[:, None] >= np.arange(ROWS))
    mixes = np.hstack(
        [np.pad(mix, [(at, cards.TAGS - at - len(mix)), (0, 0)]) for at, mix in shared.items()]
    )
    own = np.diag(np.where(mixes.any(axis=1), 0.5, 1))
    return torch.tensor(np.hstack([own, mixes]), dtype=torch.get_default_dtype())


def _matrices(count: int, inputs: int, outputs: int, gain: float) -> nn.Parameter:
    return nn.Parameter(gain / inputs**0.5 * torch.randn(count, inputs, outputs))


def _unwrapped(values: Any) -> Any:
    """Inside `torch.func`, a tensor's numbers can be read only as a list."""
    if not isinstance(values, Tensor):
        return values
    try:
        return np.reshape(values.tolist(), values.shape)
    except RuntimeError as error:
        raise InputError(
            "vmap cannot map over observations, since each has a graph of its own size; "
            "for each row's gradient, use jacrev on the batch"
        ) from error


def _pick(vectors: Tensor, rows: Any) -> Tensor:
    return vectors.index_select(0, torch.as_tensor(rows, device=vectors.device))
