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
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#662200", "#553355"),
    *("#eecc88", "#332288", "#aa5533", "#8877ee", "#774444", "#aaddbb", "#bb9955", "#992288"),
    *("#bbdd55", "#00ddee", "#6644bb", "#ee4466", "#aa3300", "#770022", "#660066", "#aa5588"),
    *("#99bb88", "#884433", "#88cccc", "#bbbb55", "#ee8833", "#7799ee", "#bb77bb", "#cc6633"),
    *("#667755", "#aa3366", "#335588", "#446611", "#cc99cc", "#dd7788", "#663399", "#aa66cc"),
    *("#ffaa99", "#9944aa", "#772244", "#006666", "#55dd77", "#ffbbff", "#ddbb33", "#4466dd"),
    *("#0088cc", "#dd88dd"),
)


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
