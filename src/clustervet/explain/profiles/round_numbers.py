"""Round thresholds in the gaps between a column's values."""

import numpy as np

from clustervet.types import Floats, Ints


def hopeful_gaps(lower: Floats, upper: Floats, stretch: Ints) -> Ints:
    """A few gaps of each stretch, among which are its last widest and its last roundest."""
    starts = np.flatnonzero(np.diff(stretch, prepend=-1))
    stops, gaps = np.append(starts[1:], len(lower)), upper - lower
    is_widest = gaps == np.maximum.reduceat(gaps, starts).repeat(stops - starts)
    widest = np.maximum.reduceat(is_widest * np.arange(len(gaps)), starts)
    low, high = lower[starts], upper[stops - 1]
    steps = np.array([roundest(low, high)[1], roundest(-high, -low)[1]])
    # Rounding, or a cut on a value, may move either by one.
    near = np.arange(-1, 2)
    places = upper.searchsorted(np.add.outer(near, np.floor(high / steps)) * steps)
    return np.union1d(widest, np.add.outer(near, places).clip(0, len(gaps) - 1))


def roundest(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Above each `lower` and up to its `upper`, the multiple of the largest 10ⁿ or 5·10ⁿ, and that.

    >>> roundest(np.array([38_120.0, 2, -0.3]), np.array([41_907.0, 3, 0.2]))[0].tolist()
    [40000.0, 3.0, 0.0]
    """
    found, steps, open_ = upper.copy(), upper - lower, np.arange(len(lower))
    top = int(np.ceil(np.log10(np.abs([lower, upper]).max())))
    for power in range(min(top + 1, 300), max(top - 14, -300), -1):
        for factor in (5, 1):
            low, high, step = lower[open_], upper[open_], factor * 10.0**power
            count = np.rint((low + high) / 2 / step + 1e-9) * factor
            # Dividing gives the very number that its decimals are read as.
            near = count * 10.0**power if power >= 0 else count / 10.0**-power
            fits = (low < near) & (near <= high)
            found[open_[fits]], steps[open_[fits]], open_ = near[fits] + 0.0, step, open_[~fits]
        if not len(open_):
            break
    return found, steps
