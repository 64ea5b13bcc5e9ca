"""Plots as files, drawn without pyplot and whatever the user's style."""

import threading
import warnings
from collections.abc import Callable
from io import BytesIO

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.layout_engine import TightLayoutEngine

from clustervet.plots.axes import Sheet

FORMATS = ("png", "svg")
# matplotlib's settings are global: threads that overlap would restore one another's.
_DRAWING = threading.RLock()


def render(drawing: Callable[..., Axes], format: str) -> tuple[bytes, Axes]:
    """The picture's file, and the Axes as they were laid out in it.

    SVG keeps its text as text. Its ids are fixed, so the same plot gives the same file.
    """
    settings = {"svg.fonttype": "none", "svg.hashsalt": "clustervet"}
    file = BytesIO()
    with _DRAWING, style.context(["default", settings]), warnings.catch_warnings():
        if format == "svg":
            # The viewer's fonts draw the letters, not matplotlib's.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        sheet = Sheet()
        ax = drawing(ax=sheet.add_subplot())
        # Left to `savefig`, the layout would cost one more drawing of the whole figure.
        TightLayoutEngine(pad=0.6).execute(sheet)
        metadata = {"Date": None} if format == "svg" else None
        sheet.savefig(file, format=format, dpi=150, metadata=metadata)
    return file.getvalue(), ax
