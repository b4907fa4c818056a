"""One round of annealing: branches of the regions' spanning trees change sides.

Each node on a border is offered to one neighbouring region. The trees are drawn so that the nodes that gain most by
leaving are leaves, and those that would be cut off with them hang below. Every branch that touches another region is
priced at once, and the moves are taken best first as long as they do not interfere. Each gets a random bonus that is
exponential with the temperature as its mean, which is the Metropolis rule for taking some moves uphill.

A cost on borders alone would let a region reach a distant lobe through a corridor. So a branch whose border with
other regions is many times its neck, the border with its own region, gets a further bonus for leaving.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, blocks, pair_keys, ranges, stable_order
from ..pairwise import TILE_CELLS
from ..reproducible import running_sums
from . import tuning
from .bounds import penalty, unit_penalties
from .budget import Budget
from .forest import SpanningForest, earliest_links
from .partition import Partition
from .sums import ranking, sum_by_label

NONE = -1
MOVED, HELD = 1, 2


@dataclass(frozen=True, eq=False)
class Arcs:
    """The links across borders, in both directions, and the region that each leads to."""

    tails: Ints
    heads: Ints
    borders: Floats
    targets: Ints


@dataclass(frozen=True, eq=False)
class Moves:
    """Branches, from `starts` to `ends` in the forest, and the regions that they would leave and join.

    `contacts[firsts[i] : lasts[i]]` are the positions of the nodes that branch i touches in its target.
    `border_changes` is what a move adds to the border, less its bonus for a narrow neck.
    """

    starts: Ints
    ends: Ints
    sources: Ints
    targets: Ints
    moments: Floats
    sizes: Floats
    border_changes: Floats
    contacts: Ints
    firsts: Ints
    lasts: Ints


class Candidates(NamedTuple):
    """Moves, each with the one in return or else `NONE`, and their cost before penalties."""

    outs: Ints
    backs: Ints
    sources: Ints
    targets: Ints
    costs: Floats
    sizes: Floats  # a row for each total

    def in_blocks(self, budget: Budget) -> Iterator[Iterator[tuple[Any, ...]]]:
        """Each candidate's turn, and all but its sizes."""
        for rows in blocks(len(self.outs), 8):
            budget.report()
            yield zip(range(rows.start, rows.stop), *(column[rows].data for column in self[:-1]))


def shift_borders(partition: Partition, temperature: float, budget: Budget, swapping: bool = False) -> Partition:
    """The partition after one round. At a `temperature` of 1, the mean bonus is the typical cost of moving a node.

    `swapping` also lets two branches trade places.
    """
    nodes, labels = partition.nodes, partition.labels
    budget.spend(nodes, tuning.SWAPPING_ROUNDS if swapping else 1)
    is_cut = labels[nodes.tails] != labels[nodes.heads]
    inner, cut = (~is_cut).nonzero()[0], is_cut.nonzero()[0]
    if not len(cut):
        return partition
    heads = np.concatenate([nodes.heads[cut], nodes.tails[cut]])
    tails = np.concatenate([nodes.tails[cut], nodes.heads[cut]])
    arcs = Arcs(tails, heads, nodes.borders[np.concatenate([cut, cut])], labels[heads])
    shuffled, offered_to = budget.random.permutation(len(tails)), np.full(len(nodes), NONE)
    offered_to[tails[shuffled]] = arcs.targets[shuffled]
    queue, bonuses = _queue(partition, arcs, offered_to, temperature, budget.random)
    budget.report()
    forest = SpanningForest(partition, earliest_links(queue, nodes.tails[inner], nodes.heads[inner]), budget)
    moves = _find_moves(partition, forest, arcs, inner, offered_to, budget)
    candidates = _candidates(partition, moves, bonuses[forest.order[moves.starts]], swapping, budget)
    taken = _take_in_turn(partition, moves, candidates, budget)
    lengths = moves.ends[taken] - moves.starts[taken]
    shifted = labels.copy()
    shifted[forest.order[ranges(moves.starts[taken], lengths)]] = moves.targets[taken].repeat(lengths)
    return replace(partition, labels=shifted)


def _queue(
    partition: Partition, arcs: Arcs, offered_to: Ints, temperature: float, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """The inner nodes in random order, then the others by falling cost of leaving; and each node's bonus."""
    nodes, outer = partition.nodes, (offered_to != NONE).nonzero()[0]
    sources, targets = partition.labels[outer], offered_to[outer]
    costs = partition.transfer_squares(nodes.moments.take(outer, axis=1), sources, targets)
    # What the node shares with its own region becomes border, and what it shares with the target stops being so.
    lost = np.bincount(arcs.tails, arcs.borders * (1 + (arcs.targets == offered_to[arcs.tails])), len(nodes))
    costs += partition.border_cost * (nodes.perimeters - lost)[outer]
    typical = np.sort(np.abs(costs))[len(costs) // 2]
    bonuses = temperature * typical * random.standard_exponential(len(nodes))
    costs += partition.transfer_penalties(nodes.sizes.take(outer, axis=1), sources, targets) - bonuses[outer]
    inner = random.permutation((offered_to == NONE).nonzero()[0])
    return np.concatenate([inner, outer[ranking(-costs)]]), bonuses


def _find_moves(
    partition: Partition, forest: SpanningForest, arcs: Arcs, inner: Ints, offered_to: Ints, budget: Budget
) -> Moves:
    """Each branch is offered where its top node is, and where one random node further down is."""
    nodes, offered_to = partition.nodes, offered_to[forest.order]
    is_outer, is_branch = offered_to != NONE, forest.parents != NONE
    passed = is_outer.cumsum()
    below = passed[forest.ends - 1] - passed
    tops, forks = (is_outer & is_branch).nonzero()[0], ((below > 0) & is_branch).nonzero()[0]
    drawn = offered_to[is_outer][passed[forks] + (budget.random.random(len(forks)) * below[forks]).astype(np.intp)]
    is_new = drawn != offered_to[forks]
    starts, targets = np.concatenate([tops, forks[is_new]]), np.concatenate([offered_to[tops], drawn[is_new]])
    ends, sources = forest.ends[starts], forest.regions[starts]
    # Sorted by target and position, the arcs from one branch to one region lie side by side.
    positions = forest.positions[arcs.tails]
    order = stable_order(positions)
    order = order[stable_order(arcs.targets[order])]
    keys = arcs.targets[order].astype(np.int64) << 32 | positions[order]
    firsts, lasts = keys.searchsorted(targets.astype(np.int64) << 32 | np.array([starts, ends]))
    budget.report()
    moments, changes = forest.totals(nodes.moments, starts), np.zeros(len(starts))
    if partition.border_cost:
        shared, necks = running_sums(arcs.borders[order]), forest.necks(inner, starts)
        exposed = forest.totals(sum_by_label(arcs.borders, arcs.tails, len(nodes)), starts)
        is_lobe = 2 * moments[0] < partition.moments[0, sources]
        excess = is_lobe * np.maximum(exposed - tuning.LOBE_RATIO * necks, 0)
        changes = necks - (shared[lasts] - shared[firsts]) - excess
    else:  # one contact is enough to hang on, and leaves the others free to move
        firsts += (budget.random.random(len(starts)) * (lasts - firsts)).astype(np.intp)
        lasts = firsts + 1
    sizes, contacts = forest.totals(nodes.sizes, starts), forest.positions[arcs.heads[order]]
    return Moves(starts, ends, sources, targets, moments, sizes, changes, contacts, firsts, lasts)


def _find_swaps(partition: Partition, moves: Moves, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of moves in opposite directions whose difference in size leaves both regions near the bounds or within.

    Where the bounds are closer together than a node is large, no single branch can move, but two can swap.
    """
    row = int(generator.integers(len(moves.sizes)))
    sizes, (spare, lack) = moves.sizes[row], partition.sizes[row] - partition.bounds[:, row]
    least = np.maximum(lack[moves.sources], -spare[moves.targets])
    most = np.minimum(spare[moves.sources], -lack[moves.targets])
    wanted = sizes - (least + (most - least) * generator.random(len(sizes)))
    # One sorted key holds the pair of regions, the direction and the size.
    pairs = np.unique(pair_keys(moves.sources, moves.targets), return_inverse=True)[1]
    ways = 2 * pairs + (moves.sources < moves.targets)
    span = 2 * sizes.max(initial=0) or 1
    keys = ways + sizes / span
    order = ranking(keys)
    above = keys[order].searchsorted((ways ^ 1) + np.minimum(np.maximum(wanted / span, 0), 0.5))
    outs = np.tile(np.arange(len(sizes)), 2)
    backs = order[np.concatenate([above - 1, above]) % max(len(sizes), 1)]
    kept = (ways[outs] ^ 1) == ways[backs]
    return outs[kept], backs[kept]


def _candidates(partition: Partition, moves: Moves, bonuses: Floats, swapping: bool, budget: Budget) -> Candidates:
    """The moves and swaps that may pay, best first."""
    outs, backs = np.arange(len(moves.starts)), np.full(len(moves.starts), NONE)
    if swapping:
        given, got = _find_swaps(partition, moves, budget.random)
        outs, backs = np.concatenate([outs, given]), np.concatenate([backs, got])

    def net(amounts: Floats, rows: slice, combine: np.ufunc = np.subtract) -> Floats:
        """What goes out less what comes back."""
        going, swaps = amounts.take(outs[rows], axis=-1), slice(max(len(moves.starts) - rows.start, 0), None)
        combine(going[..., swaps], amounts.take(backs[rows][swaps], axis=-1), out=going[..., swaps])
        return going

    everything = slice(0, len(outs))
    sources, targets, sizes = moves.sources[outs], moves.targets[outs], net(moves.sizes, everything)
    costs, penalties = partition.border_cost * net(moves.border_changes, everything, np.add), np.empty(len(outs))
    for rows in blocks(len(outs), len(moves.moments), TILE_CELLS):
        budget.report()
        costs[rows] += partition.transfer_squares(net(moves.moments, rows), sources[rows], targets[rows])
        penalties[rows] = partition.transfer_penalties(sizes[:, rows], sources[rows], targets[rows])
    costs -= bonuses[outs]
    # A single move that the bounds forbid now may be allowed after another.
    kept = (costs + np.where(backs == NONE, np.minimum(penalties, 0), penalties) < -1e-9).nonzero()[0]
    kept = kept[ranking((costs + penalties)[kept])]
    budget.spent += len(kept) * bool(partition.limits)  # their penalties are worked out one by one
    return Candidates(outs[kept], backs[kept], sources[kept], targets[kept], costs[kept], sizes.take(kept, axis=1))


def _bounded_totals(partition: Partition, candidates: Candidates) -> list[tuple[Any, ...]]:
    """For each total, the candidates' sizes, and as lists the regions' sizes, unit penalties and two bounds."""
    by_region = np.array([partition.sizes, unit_penalties(partition.sizes, partition.bounds), *partition.bounds])
    return list(zip([row.data for row in candidates.sizes], *by_region.tolist()))


def _take_in_turn(partition: Partition, moves: Moves, candidates: Candidates, budget: Budget) -> Ints:
    """The moves that are taken: no node moves twice, no contact moves, and each move pays after those before it.

    Since a branch's contacts stay where they are, it is connected to its new region and saves the border it counted on.
    """
    state, moved = bytearray(len(partition.nodes)), bytes([MOVED])
    room = (tuning.TURNOVER * partition.moments[0]).tolist()
    rates, totals = partition.rates.tolist(), _bounded_totals(partition, candidates) if partition.limits else []
    # Python reads memory views faster than arrays.
    starts, ends, weights = moves.starts.data, moves.ends.data, moves.moments[0].data
    contacts, firsts, lasts = moves.contacts.data, moves.firsts.data, moves.lasts.data

    def is_free(move: int, partner: int) -> bool:
        """Whether the branch is untouched, and its contacts have not left and would not leave with its partner."""
        start, end = starts[move], ends[move]
        if state[start] or (end > start + 1 and state.count(0, start, end) < end - start):
            return False
        start, end = (0, 0) if partner == NONE else (starts[partner], ends[partner])
        for node in contacts[firsts[move] : lasts[move]]:  # noqa: SIM110  # a generator takes three times as long
            if state[node] == MOVED or start <= node < end:
                return False
        return True

    taken = []
    for turn, out, back, source, target, cost in chain.from_iterable(candidates.in_blocks(budget)):
        if room[source] < 0 or room[target] < 0 or state[starts[out]]:
            continue
        for sizes, held, paid, low, high in totals:
            # Both regions lie in one part of the map, so they have the same bounds.
            size, least, most = sizes[turn], low[source], high[source]
            cost += rates[source] * (penalty(held[source] - size, least, most) - paid[source])
            cost += rates[target] * (penalty(held[target] + size, least, most) - paid[target])
        if cost >= 0 or not is_free(out, back) or (back != NONE and not is_free(back, out)):
            continue
        for sizes, held, paid, low, high in totals:
            held[source] -= sizes[turn]
            held[target] += sizes[turn]
            paid[source] = penalty(held[source], low[source], high[source])
            paid[target] = penalty(held[target], low[source], high[source])
        for move in (out,) if back == NONE else (out, back):
            state[starts[move] : ends[move]] = moved * (ends[move] - starts[move])
            for node in contacts[firsts[move] : lasts[move]]:
                state[node] = HELD
            room[source] -= weights[move]
            room[target] -= weights[move]
            taken.append(move)
    return np.array(taken, np.intp)
