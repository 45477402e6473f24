"""Chooses which magnitude to scale to a format's target, from histograms on the host.

Everything is measured in bins. counts[g, b] is the number of group g's magnitudes in (b, b + 1], and a threshold is an
edge between bins. Zeros are exact at any scale, so only the percentile looks at them.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..oracle import float8

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

CANDIDATES = 1024
# With fewer bins than levels, the histogram cannot show what rounding loses.
LEAST_KL_BINS = 128


def _levels(dst_type: str) -> Floats:
    """The format's finite values from zero up."""
    if dst_type in ("int8", "int4"):
        return np.arange(128 if dst_type == "int8" else 8, dtype=np.float64)
    values = float8.decode(np.arange(128, dtype=np.uint8), dst_type)
    return np.sort(values[np.isfinite(values)]).astype(np.float64)


def _candidates(bins: int) -> Integers:
    step = max(bins // CANDIDATES, 1)
    return np.arange(step, bins + 1, step)


def _best(losses: Floats, counts: Integers) -> Integers:
    """Each group's candidate of least loss, up to the first that clips nothing."""
    edges = _candidates(counts.shape[1])
    used = counts.shape[1] - np.argmax(counts[:, ::-1] > 0, axis=1)
    within = edges - edges[0] < used[:, None]
    best: Integers = edges[np.argmin(np.where(within, losses, np.inf), axis=1)]
    return best


def by_percentile(zeros: Integers, counts: Integers, percentile: float) -> Integers:
    """The first edge with that share of the magnitudes at or below it."""
    below = zeros[:, None] + counts.cumsum(axis=1)
    edges: Integers = np.argmax(below >= below[:, -1:] * (percentile / 100), axis=1) + 1
    return edges


@lru_cache(maxsize=2)
def _bin_errors(dst_type: str, target: float, bins: int) -> Floats:
    """[candidates, bins]: the mean squared error of magnitudes that are spread evenly over a bin."""
    levels, edges = _levels(dst_type), np.arange(bins + 1)
    errors = np.empty((len(_candidates(bins)), bins))
    for row, threshold in zip(errors, _candidates(bins), strict=True):
        grid = levels * (threshold / target)
        nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, edges)
        # The squared error integrates to step^3 / 12 between two levels, and to distance^3 / 3 from the nearest.
        to_level = np.append(0, np.cumsum(np.diff(grid) ** 3 / 12))
        distance = edges - grid[nearest]
        row[:] = np.diff(to_level[nearest]) + np.diff(distance * distance * distance) / 3
    return errors


def by_mse(counts: Integers, dst_type: str, target: float) -> Integers:
    """The least squared error, from rounding and from saturation together."""
    return _best(counts @ _bin_errors(dst_type, target, counts.shape[1]).T, counts)


def _times_log(weights: Floats, values: Floats) -> Floats:
    """weights * log(values), which is 0 wherever the weight is."""
    with np.errstate(divide="ignore"):
        product: Floats = weights * np.log(np.where(weights > 0, values, 1))
    return product


def by_kl(counts: Integers, dst_type: str, target: float) -> Integers:
    """The least KL(P || Q).

    P is the histogram, with what saturates added to the last bin that does not. Q leaves that out, and shares each
    level's count evenly among those of its bins that P fills. Q is not normalized again: if it were, saturating
    everything into one bin would cost nothing.
    """
    bins, levels, edges = counts.shape[1], _levels(dst_type), _candidates(counts.shape[1])
    # [candidates]: the bins that do not saturate. [candidates, levels + 1]: where each level's bins start and end.
    kept = np.minimum(np.ceil(levels[-1] * edges / target), bins).astype(np.int64)
    middles = np.concatenate([[0], (levels[1:] + levels[:-1]) / 2, [np.inf]])
    bounds = np.minimum(np.ceil(middles * edges[:, None] / target - 0.5), kept[:, None]).astype(np.int64)
    takes_rest = np.diff(bounds == kept[:, None], axis=1)
    losses = np.zeros((len(counts), len(edges)))
    for loss, row in zip(losses, counts.astype(np.float64), strict=True):
        below, filled, p_log_p = (np.append(0.0, np.cumsum(each)) for each in (row, row > 0, _times_log(row, row)))
        rest, last = below[-1] - below[kept], row[kept - 1]
        in_q = np.diff(below[bounds], axis=1)
        in_p = in_q + takes_rest * rest[:, None]
        shares = np.diff(filled[bounds], axis=1) + takes_rest * ((rest > 0) & (last == 0))[:, None]
        p_log_q = _times_log(in_p, in_q / np.maximum(shares, 1)).sum(axis=1)
        loss[:] = p_log_p[kept - 1] + _times_log(last + rest, last + rest) - p_log_q
    return _best(np.where(edges >= LEAST_KL_BINS, losses, np.inf), counts)
