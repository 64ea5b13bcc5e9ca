"""One colour per cluster, the same in every picture."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb

from clustervet.validation import noise_position

NEUTRAL = "#3d4f63"
MUTED = "#6b7280"
FAINT = "#e3e6ea"
NO_CLUSTER = "#a6a6a6"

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


def color_of(code: int) -> str:
    """The colour of the cluster at this place among the sorted labels. −1 is no cluster."""
    return NO_CLUSTER if code < 0 else PALETTE[code % len(PALETTE)]


def cluster_colors(clusters: Any, shown: Any) -> list[str]:
    """The colours of `clusters[shown]`, where the sorted `clusters` may include the noise label."""
    codes = np.asarray(shown)
    noise = noise_position(np.asarray(clusters), "auto")
    if noise is not None:
        codes = np.where(codes == noise, -1, codes - (codes > noise))
    return [color_of(code) for code in codes]


def ink_on(background: Any) -> str:
    """Black or white, whichever reads better on the background."""
    luminance = np.dot(np.power(to_rgb(background), 2.2), (0.2126, 0.7152, 0.0722))
    return "black" if luminance > 0.19 else "white"
