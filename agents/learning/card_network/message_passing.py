"""The card network's layers. In each, a node aggregates its messages, and adds a change.

`_plain_layer` says what a layer does. For float32 on a CPU, kernels do the same, which makes
training about 2.5 times as fast (`benchmarks/network.py`): they take a few games through
every layer while those are in the cache. They give outputs and first derivatives, and
plain torch does everything else.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from pyramid_env._support.jit import compiled, kernel

from .graph import LINK_KINDS, MOST_CARDS, CardGraph, Indices
from .simd import (
    ROWS_AT_ONCE,
    VECTOR,
    Matrix,
    add_product,
    add_to,
    clear,
    copy,
    load,
    store,
    where_positive,
    zeros,
)

# Each kind of link carries its own 16 of the sender's channels.
MESSAGE_WIDTH = LINK_KINDS * VECTOR
# `kind % parts`, for a vector of one part or more. A division for each link would be slow.
_PART_OF_KIND = np.arange(LINK_KINDS) % np.arange(1, LINK_KINDS + 1)[:, None]
_GAMES_AT_ONCE = ROWS_AT_ONCE
_NODES_AT_ONCE = 8 * ROWS_AT_ONCE
# A sure choice has tiny gradients, whose products are subnormal and slow an Intel CPU tenfold.
_NEGLIGIBLE = 1e-20


class Weights(NamedTuple):
    """One layer's matrices, or a stack of each for many layers. `bias` has one row."""

    listen: Any  # It weighs a node's own vector, and then its messages.
    game: Any
    bias: Any
    change: Any


def pass_messages(nodes: Tensor, graph: CardGraph, stacks: Weights) -> Tensor:
    """The nodes' vectors after every layer. Their width is a multiple of 16."""
    if not _suits_kernels(nodes, *stacks):
        return _plain_layers(nodes, graph, stacks)
    if torch.is_grad_enabled() and any(each.requires_grad for each in (nodes, *stacks)):
        return _Layers.apply(graph, nodes, *stacks)  # type: ignore[no-any-return,no-untyped-call]
    return _kernel_layers(nodes, graph, stacks, layers_kept=0)[0]


def sum_rows(rows: Tensor, pairs: Indices, count: int) -> Tensor:
    """`count` sums. Each of `pairs` names a sum, and a row to add to it."""
    if _suits_kernels(rows):
        return _SumRows.apply(rows, pairs, count)  # type: ignore[no-any-return,no-untyped-call]
    return _plain_sum_rows(rows, pairs, count)


def is_transformed() -> bool:
    """Whether this runs inside one of `torch.func`'s transforms, which hide tensors from NumPy."""
    return torch._C._are_functorch_transforms_active()


def _plain_layers(nodes: Tensor, graph: CardGraph, stacks: Iterable[Tensor]) -> Tensor:
    for matrices in zip(*stacks, strict=True):
        nodes = _plain_layer(nodes, graph, Weights(*matrices))
    return nodes


def _plain_layer(nodes: Tensor, graph: CardGraph, weights: Weights) -> Tensor:
    (count, width), (receivers, kinds, senders) = nodes.shape, graph.links.T
    parts = width // VECTOR
    links = np.column_stack([receivers * LINK_KINDS + kinds, senders * parts + kinds % parts])
    by_kind = _plain_sum_rows(nodes.reshape(-1, VECTOR), links, count * LINK_KINDS)
    messages = by_kind.view(count, MESSAGE_WIDTH)
    sums = _plain_sum_rows(nodes, nodes_of_games(graph), len(graph.sizes))
    from_game = (sums @ weights.game + weights.bias)[graph.games]
    hidden = (torch.cat([nodes, messages], dim=1) @ weights.listen + from_game).relu()
    changed: Tensor = nodes + hidden @ weights.change
    return changed


def nodes_of_games(graph: CardGraph) -> Indices:
    """The pairs with which `sum_rows` sums each game's nodes."""
    return np.column_stack([graph.games, np.arange(len(graph.games), dtype=np.int32)])


def _plain_sum_rows(rows: Tensor, pairs: Indices, count: int) -> Tensor:
    sums, sources = torch.as_tensor(pairs.T.astype(np.int64), device=rows.device)
    return rows.new_zeros(count, rows.shape[1]).index_add(0, sums, rows.index_select(0, sources))


def _suits_kernels(*tensors: Tensor) -> bool:
    return not is_transformed() and all(
        each.is_cpu
        and each.dtype == torch.float32
        and torch._C._has_storage(each)  # Batched gradients have none.
        and unpack_dual(each).tangent is None  # type: ignore[no-untyped-call]
        for each in tensors
    )


def _array(values: Tensor) -> Any:
    return values.contiguous().numpy(force=True)


def _empty(*shape: int) -> Matrix:
    return torch.empty(shape, dtype=torch.float32, device="cpu").numpy()  # It is aligned.


def _needs_plain_backward(gradient: Tensor) -> bool:
    """Within a backward pass, gradients are on only for `create_graph`: for second derivatives."""
    return torch.is_grad_enabled() or not _suits_kernels(gradient)


def _kernel_sum_rows(rows: Tensor, pairs: Indices, count: int) -> Tensor:
    sums = _empty(count, rows.shape[1])
    _sum_rows(_array(rows), pairs, sums)
    return torch.from_numpy(sums)


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, pairs: Indices, count: int) -> Tensor:
        context.save_for_backward(torch.from_numpy(pairs))
        context.count = len(rows)
        return _kernel_sum_rows(rows, pairs, count)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        (pairs,) = context.saved_tensors
        summed = _plain_sum_rows if _needs_plain_backward(gradient) else _kernel_sum_rows
        return summed(gradient, pairs.numpy()[:, ::-1], context.count), None, None


class _Activations(NamedTuple):
    """What the backward pass needs of the forward one. Each is a stack, with a matrix a layer."""

    nodes: Matrix
    sums: Matrix  # For each game.
    hidden: Matrix


class _Scratch(NamedTuple):
    """What a layer works out for the games in hand; or the gradients of those."""

    sums: Matrix
    from_game: Matrix
    inputs: Matrix  # For the nodes in hand: each one's own vector, and then its messages.
    hidden: Matrix

    @classmethod
    def of_width(cls, width: int) -> "_Scratch":
        sums, from_game = _empty(2, _GAMES_AT_ONCE, width)
        inputs = _empty(_NODES_AT_ONCE, width + MESSAGE_WIDTH)
        return cls(sums, from_game, inputs, _empty(_GAMES_AT_ONCE * MOST_CARDS, width))


class _Span(NamedTuple):
    """The games in hand, with their nodes and links."""

    first_game: int
    end_game: int
    first_node: int
    end_node: int
    first_link: int
    end_link: int


def _kernel_layers(
    first: Tensor, graph: CardGraph, stacks: Iterable[Tensor], layers_kept: int
) -> tuple[Tensor, _Activations]:
    (count, width), last = first.shape, first.detach().clone().contiguous()
    kept = _Activations._make(
        _empty(layers_kept, rows, width) for rows in (count, len(graph.sizes), count)
    )
    weights = Weights._make(map(_array, stacks))
    _forward(graph, weights, last.numpy(), kept, _Scratch.of_width(width))
    return last, kept


class _Layers(torch.autograd.Function):
    """All that `backward` needs is a saved tensor, so that torch frees it or checkpoints it."""

    @staticmethod
    def forward(context: Any, graph: CardGraph, first: Tensor, *stacks: Tensor) -> Tensor:
        last, kept = _kernel_layers(first, graph, stacks, layers_kept=len(stacks[0]))
        context.save_for_backward(first, *stacks, *map(torch.from_numpy, [*graph, *kept]))
        return last

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        first, *rest = context.saved_tensors
        stacks, arrays = rest[: len(Weights._fields)], [*map(_array, rest[len(Weights._fields) :])]
        graph = CardGraph._make(arrays[: len(CardGraph._fields)])
        if _needs_plain_backward(gradient):
            return None, *_plain_gradients(gradient, first, graph, stacks)
        kept = _Activations._make(arrays[len(graph) :])
        return None, *_kernel_gradients(gradient, graph, stacks, kept)


def _plain_gradients(
    gradient: Tensor, first: Tensor, graph: CardGraph, stacks: Sequence[Tensor]
) -> Any:
    def layers(nodes: Tensor, *stacks: Tensor) -> Tensor:
        return _plain_layers(nodes, graph, stacks)

    return torch.func.vjp(layers, first, *stacks)[1](gradient)


def _kernel_gradients(
    gradient: Tensor, graph: CardGraph, stacks: Sequence[Tensor], kept: _Activations
) -> list[Tensor]:
    of_nodes = torch.nn.functional.hardshrink(gradient, _NEGLIGIBLE).contiguous()
    of_stacks = [stack.new_zeros(stack.shape) for stack in stacks]
    _backward(
        graph,
        Weights._make(_array(stack.mT) for stack in stacks),
        kept,
        _array(of_nodes),
        Weights._make(map(_array, of_stacks)),
        _Scratch.of_width(gradient.shape[1]),
    )
    return [of_nodes, *of_stacks]


@kernel
def _sum_rows(rows: Matrix, pairs: Indices, sums: Matrix) -> None:
    clear(sums)
    for index in range(len(pairs)):
        _add_row(sums, pairs[index, 0], rows, pairs[index, 1])


@kernel
def _forward(
    graph: CardGraph, stacks: Weights, nodes: Matrix, kept: _Activations, scratch: _Scratch
) -> None:
    """It changes `nodes` in place."""
    span = _Span(0, 0, 0, 0, 0, 0)
    while span.end_game < len(graph.sizes):
        span = _next_span(graph, span)
        games, rows = slice(span.first_game, span.end_game), slice(span.first_node, span.end_node)
        for layer in range(len(stacks.listen)):
            weights = _of_layer(stacks, layer)
            _hidden_units(graph, span, weights, nodes, scratch)
            if layer < len(kept.nodes):
                copy(kept.nodes[layer, rows], nodes[rows])
                copy(kept.sums[layer, games], scratch.sums)
                copy(kept.hidden[layer, rows], scratch.hidden)
            add_product(nodes[rows], scratch.hidden, weights.change)


@compiled
def _hidden_units(
    graph: CardGraph, span: _Span, weights: Weights, nodes: Matrix, scratch: _Scratch
) -> None:
    sums, from_game, inputs, all_hidden = scratch
    clear(sums)
    for node in range(span.first_node, span.end_node):
        _add_row(sums, graph.games[node] - span.first_game, nodes, node)
    for game in range(len(from_game)):
        _copy_row(from_game, game, weights.bias, 0)
    add_product(from_game, sums, weights.game)
    link = span.first_link
    for start in range(span.first_node, span.end_node, _NODES_AT_ONCE):
        count = min(_NODES_AT_ONCE, span.end_node - start)
        link = _gather(inputs[:count], nodes, graph.links, link, start)
        hidden = all_hidden[start - span.first_node :][:count]
        for row in range(count):
            _copy_row(hidden, row, from_game, graph.games[start + row] - span.first_game)
        add_product(hidden, inputs, weights.listen)
        _keep_where_positive(hidden, hidden)


@kernel
def _backward(
    graph: CardGraph,
    transposed: Weights,
    kept: _Activations,
    of_nodes: Matrix,
    of_stacks: Weights,
    of_scratch: _Scratch,
) -> None:
    """`_forward` in reverse. Each `of_` is a gradient, and that of the nodes changes in place."""
    span = _Span(0, 0, 0, 0, 0, 0)
    while span.end_game < len(graph.sizes):
        span = _next_span(graph, span)
        games, rows = slice(span.first_game, span.end_game), slice(span.first_node, span.end_node)
        of_hidden = of_scratch.hidden[: span.end_node - span.first_node]
        for layer in range(len(transposed.listen) - 1, -1, -1):
            weights, of_weights = _of_layer(transposed, layer), _of_layer(of_stacks, layer)
            nodes, sums = kept.nodes[layer], kept.sums[layer, games]
            add_product(of_weights.change, kept.hidden[layer, rows].T, of_nodes[rows])
            clear(of_hidden)
            add_product(of_hidden, of_nodes[rows], weights.change)
            _keep_where_positive(kept.hidden[layer, rows], of_hidden)
            _back_along_links(graph, span, weights, nodes, of_nodes, of_weights, of_scratch)
            _back_through_games(graph, span, weights, sums, of_nodes, of_weights, of_scratch)


@compiled
def _back_along_links(
    graph: CardGraph,
    span: _Span,
    transposed: Weights,
    nodes: Matrix,
    of_nodes: Matrix,
    of_weights: Weights,
    of_scratch: _Scratch,
) -> None:
    link = span.first_link
    for start in range(span.first_node, span.end_node, _NODES_AT_ONCE):
        count = min(_NODES_AT_ONCE, span.end_node - start)
        of_hidden = of_scratch.hidden[start - span.first_node :][:count]
        inputs = of_inputs = of_scratch.inputs[:count]  # One is done with as the other starts.
        first_link, link = link, _gather(inputs, nodes, graph.links, link, start)
        add_product(of_weights.listen, inputs.T, of_hidden)
        clear(of_inputs)
        add_product(of_inputs, of_hidden, transposed.listen)
        _scatter(of_nodes, of_inputs, graph.links[first_link:link], start)


@compiled
def _back_through_games(
    graph: CardGraph,
    span: _Span,
    transposed: Weights,
    sums: Matrix,
    of_nodes: Matrix,
    of_weights: Weights,
    of_scratch: _Scratch,
) -> None:
    of_sums, of_from_game, _, of_hidden = of_scratch
    games = graph.games[span.first_node : span.end_node]
    clear(of_from_game)
    for row, game in enumerate(games):
        _add_row(of_from_game, game - span.first_game, of_hidden, row)
    add_product(of_weights.game, sums.T, of_from_game[: len(sums)])
    for game in range(len(sums)):
        _add_row(of_weights.bias, 0, of_from_game, game)
    clear(of_sums)
    add_product(of_sums, of_from_game, transposed.game)
    for row, game in enumerate(games):
        _add_row(of_nodes, span.first_node + row, of_sums, game - span.first_game)


@compiled
def _next_span(graph: CardGraph, last: _Span) -> _Span:
    end_game = min(last.end_game + _GAMES_AT_ONCE, len(graph.sizes))
    end_node, end_link = last.end_node, last.end_link
    for game in range(last.end_game, end_game):
        end_node += graph.sizes[game]
    while end_link < len(graph.links) and graph.links[end_link, 0] < end_node:
        end_link += 1
    return _Span(last.end_game, end_game, last.end_node, end_node, last.end_link, end_link)


@compiled
def _of_layer(stacks: Weights, layer: int) -> Weights:
    listen, game, bias, change = stacks
    return Weights(listen[layer], game[layer], bias[layer], change[layer])


@compiled
def _channel(nodes: Matrix, kind: int) -> int:
    """The first of the channels that a kind of link carries."""
    return int(_PART_OF_KIND[min(nodes.shape[1] // VECTOR, LINK_KINDS) - 1, kind] * VECTOR)


@compiled
def _gather(inputs: Matrix, nodes: Matrix, links: Indices, link: int, start: int) -> int:
    """Write the inputs of the nodes from `start`, given their first link. Returns the next."""
    width = nodes.shape[1]
    for row in range(len(inputs)):
        _copy_row(inputs, row, nodes, start + row)
        for kind in range(LINK_KINDS):
            store(inputs, row, width + kind * VECTOR, zeros())
    while link < len(links) and links[link, 0] < start + len(inputs):
        receiver, kind, sender = links[link, 0], links[link, 1], links[link, 2]
        message = load(nodes, sender, _channel(nodes, kind))
        add_to(inputs, receiver - start, width + kind * VECTOR, message)
        link += 1
    return link


@compiled
def _scatter(of_nodes: Matrix, of_inputs: Matrix, links: Indices, start: int) -> None:
    """`_gather` in reverse."""
    for row in range(len(of_inputs)):
        _add_row(of_nodes, start + row, of_inputs, row)
    for link in range(len(links)):
        receiver, kind, sender = links[link, 0], links[link, 1], links[link, 2]
        gradient = load(of_inputs, receiver - start, of_nodes.shape[1] + kind * VECTOR)
        add_to(of_nodes, sender, _channel(of_nodes, kind), gradient)


@compiled
def _copy_row(target: Matrix, target_row: int, source: Matrix, source_row: int) -> None:
    for column in range(0, source.shape[1], VECTOR):
        store(target, target_row, column, load(source, source_row, column))


@compiled
def _add_row(target: Matrix, target_row: int, source: Matrix, source_row: int) -> None:
    for column in range(0, target.shape[1], VECTOR):
        add_to(target, target_row, column, load(source, source_row, column))


@compiled
def _keep_where_positive(gates: Matrix, values: Matrix) -> None:
    for row in range(len(values)):
        for column in range(0, values.shape[1], VECTOR):
            kept = where_positive(load(gates, row, column), load(values, row, column))
            store(values, row, column, kept)
