"""One colour per cluster, the same in every picture."""

from numbers import Integral
from typing import Any

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.validation import Labels

# The page swaps these five for others in its dark theme.
INK = "#1c2430"
PAPER = "#ffffff"
NEUTRAL = "#3d4f63"
MUTED = "#6b7280"
FAINT = "#e3e6ea"

NO_CLUSTER = "#a6a6a6"
# Purple and brown are no early cluster's colour, and differ under every colour blindness.
BELOW, ABOVE = "#6a51c4", "#c47410"
# At up to this strength, text can be read on any colour, in both themes.
TINT = 0.55

# Six of Okabe and Ito's colours. Each later one is the farthest from all before it, and from the
# grey of noise, in the worst of normal, protan, deutan and tritan vision.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#773311", "#663366",
    "#ddbb77", "#005544", "#8877ee", "#99ddaa", "#443399", "#668844", "#995577", "#00ddee",
    "#ff8844", "#aa4411", "#446633", "#886699", "#664488", "#ff5577", "#6655cc", "#7799ee",
    "#993355", "#ee99cc", "#bb77bb", "#cc9966", "#33bb88", "#aadd66", "#559922", "#66bb44",
    "#ffbb44", "#338855", "#ffbbcc", "#aa66cc", "#77ccaa", "#3355aa", "#88ccff", "#bb3333",
    "#ee4455", "#bb6688", "#0088cc", "#dd88dd", "#553388", "#881133", "#ccbb88", "#99aaff",
    "#665588", "#ee9999",
)  # fmt: skip


def color_of(hue: int) -> str:
    """The colour at this place in the palette. −1 is no cluster."""
    return NO_CLUSTER if hue < 0 else PALETTE[hue % len(PALETTE)]


def hues(clusters: Any) -> Ints:
    """The sorted clusters' places in the palette, and then −1, so that any code is an index.

    Cluster 4 has colour 4 whichever others there are. A name keeps its number's colour.

    >>> hues([0, 1, 4]).tolist(), hues(["a", "b"]).tolist()
    ([0, 1, 4, -1], [0, 1, -1])
    """
    numbers = [getattr(label, "place", label) for label in clusters]
    own = all(isinstance(n, Integral) and 0 <= int(n) < len(PALETTE) for n in numbers)
    return np.array([*(numbers if own else range(len(numbers))), -1], np.int64)


def cluster_colors(clusters: Any, shown: Any) -> list[str]:
    """The colours of `clusters[shown]`, where the sorted `clusters` may include the noise label."""
    labels = np.array(list(clusters), object)
    groups = Labels(np.asarray(shown, np.int64), labels).without_noise("auto")
    return [color_of(hue) for hue in hues(groups.values)[groups.codes]]


def below_above(values: Floats, full: float) -> tuple[Any, Floats]:
    """The colours and strengths of `Cells`, for values around 0. NaN is left blank."""
    return np.where(values < 0, BELOW, ABOVE), np.minimum(np.abs(np.nan_to_num(values)) / full, 1)


def as_rgba(colors: Any, strengths: Floats) -> Floats:
    """Four numbers from 0 to 1 for each strength."""
    names, which = np.unique(colors, return_inverse=True)
    rgb = np.array([_rgb(name) for name in names])[np.broadcast_to(which, strengths.shape)]
    return np.concatenate([rgb, strengths[..., None]], axis=-1)


def ink_on(background: str) -> str:
    """Black or white, whichever reads better on the background, and in both themes."""
    luminance = np.dot(_rgb(background) ** 2.2, (0.2126, 0.7152, 0.0722))
    return "black" if luminance > 0.19 else "white"


def _rgb(color: str) -> Floats:
    return np.array([byte / 255 for byte in bytes.fromhex(color[1:])])
