"""One cell's rows, thinned to representatives with a known bound on the error in their ECDF."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditor.core.rows import Rows
from auditor.stats.arrays import Floats, Ints
from auditor.stats.ordering import lexical_order

# One thinning to k blocks moves the ECDF by at most this over k: a block is a k-th of the weight,
# and up to half as much again where a row straddles its edge.
WORST_BLOCK = 1.5

# Blocks shrink to single rows towards both ends, so that no extreme score stands for many rows.
_TAIL_EDGES = np.unique((1.1 ** np.arange(250)).astype(np.int64))
_TAIL_GROWTH = 0.1


@dataclass(frozen=True)
class Representatives:
    """Real rows, each standing for `counts` rows with their sums of weights."""

    rows: Rows
    error: float = 0.0  # the most by which the weight at or below any score can be off
    is_thinned: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def error_share(self) -> float:
        assert self.rows.weights is not None
        return self.error / float(self.rows.weights.sum()) if self.error else 0.0

    @classmethod
    def of(cls, rows: Rows) -> Representatives:
        if rows.counts is not None:
            return cls(rows)
        weights, counts = rows.weights_or_ones(), rows.counts_or_ones()
        return cls(replace(rows, weights=weights, counts=counts, squared_weights=weights**2))

    @classmethod
    def joined(cls, shares: Sequence[Representatives]) -> Representatives:
        return cls(
            Rows.concatenated([share.rows for share in shares]),
            sum(share.error for share in shares),
            any(share.is_thinned for share in shares),
        )

    def thinned(self, blocks: int, seed: int) -> Representatives:
        """One row for each block of neighbouring scores, drawn in proportion to its weight.

        The draw makes every weighted sum unbiased, over labels too, however ties are ordered.
        """
        if len(self) <= blocks:
            return self
        rows = self.rows
        assert rows.weights is not None
        assert rows.counts is not None
        assert rows.squared_weights is not None
        order = _ascending(rows.scores)
        scores, weights = rows.scores[order], rows.weights[order]
        running = np.concatenate(([0.0], weights.cumsum()))
        starts = _block_starts(weights, running, blocks)
        stops = np.append(starts[1:], len(scores))
        low, high = running[starts], running[stops]
        draws = np.random.default_rng([seed, zlib.crc32(scores.data)]).random(len(starts))
        chosen = running.searchsorted(low + draws * (high - low), "right") - 1
        chosen = np.clip(chosen, starts, stops - 1)
        # A score divides one block at most, and there misplaces the weight on one side of it.
        kept = scores[chosen]
        below = running[scores.searchsorted(kept, "left")] - low
        above = high - running[scores.searchsorted(kept, "right")]
        thinned = replace(
            rows.take(order[chosen]),
            counts=np.add.reduceat(rows.counts[order], starts),
            weights=np.add.reduceat(weights, starts),
            squared_weights=np.add.reduceat(rows.squared_weights[order], starts),
        )
        error = max(float(below.max()), float(above.max()), 0.0)
        return Representatives(thinned, self.error + error, is_thinned=True)


def _ascending(scores: Floats) -> Ints:
    """A stable order, since that of NumPy's fast sort differs between processors."""
    return lexical_order([scores, np.arange(len(scores))])


def _block_starts(weights: Floats, running: Floats, blocks: int) -> Ints:
    rows, step = len(weights), running[-1] / blocks
    middles = running[1:] - weights / 2
    heavy = np.flatnonzero(weights > step)
    tail = _TAIL_EDGES[rows / blocks > _TAIL_EDGES * _TAIL_GROWTH]
    even = middles.searchsorted(step * np.arange(blocks))
    starts = np.unique(np.concatenate((even, heavy, heavy + 1, tail, rows - tail)))
    return starts[(starts >= 0) & (starts < rows)]
