"""Values as the text of table cells."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from clustervet.features.values import as_text
from clustervet.measures.catalogue import MEASURES
from clustervet.render.blocks import Drawing, Reading, TableColumn
from clustervet.wording import figure_text, percent

MOST_CLUSTERS = 60
SCALINGS = {"none": "numbers as given", "standard": "standardised", "minmax": "scaled to 0…1"}


def names(heading: str, values: Iterable[object], colors: list[int] | None = None) -> TableColumn:
    """Users' values, and nothing where they are missing."""
    texts = ["" if pd.isna(value) is True else as_text(value) for value in values]
    return TableColumn(heading, texts, "name", colors)


def scores(heading: str, values: Iterable[float], digits: int = 3) -> TableColumn:
    numbers = list(values)
    texts = ["" if np.isnan(v) else figure_text(v, digits) for v in numbers]
    return TableColumn(heading, texts, values=numbers)


def counts(heading: str, values: Iterable[int]) -> TableColumn:
    numbers = list(values)
    return TableColumn(heading, [f"{count:,}" for count in numbers], values=numbers)


def shares(heading: str, values: Iterable[float]) -> TableColumn:
    """As percentages."""
    numbers = list(values)
    return TableColumn(
        heading, ["" if np.isnan(v) else percent(v) for v in numbers], values=numbers
    )


def amounts(heading: str, values: Iterable[float], digits: int = 6) -> TableColumn:
    """Numbers in users' own units: whole ones in full, others to so many significant digits."""
    numbers = [None if pd.isna(v) else v for v in values]
    texts = ["" if v is None else _amount(v, digits) for v in numbers]
    return TableColumn(heading, texts, values=numbers)


def as_given(heading: str, values: pd.Series) -> TableColumn:
    """Cells of the user's table, whether numbers or text."""
    return (amounts if values.dtype.kind in "iuf" else names)(heading, values.tolist())


def _amount(value: float, digits: int) -> str:
    if isinstance(value, int):
        return str(value)
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def reading(name: str, value: float, aside: str = "") -> Reading:
    measure = MEASURES[name]
    scale = f"{measure.range}; {measure.better} is better"
    if measure.kind == "tendency":
        return Reading(measure.title, figure_text(value, 3), measure.reading, measure.reading)
    full = f"{measure.reading} From {scale}."
    return Reading(measure.title, figure_text(value, 3), full, scale, aside)


def title(name: str) -> str:
    """What to call a measure, or another step of the analysis."""
    return MEASURES[name].title if name in MEASURES else name.replace("choice", "the choice of k")


def largest(by_cluster: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The clusters that fit in a table, and a word on any others."""
    if len(by_cluster) <= MOST_CLUSTERS:
        return by_cluster, ""
    rest = f"These are the largest {MOST_CLUSTERS} of {len(by_cluster):,} clusters. "
    return by_cluster.nlargest(MOST_CLUSTERS, "size"), rest


def plot(name: str, *arguments: Any, **keywords: Any) -> Drawing:
    """A function of `clustervet.plots`, which loads matplotlib only if it comes to be drawn."""

    def drawing(ax: object) -> Any:
        from clustervet import plots

        return getattr(plots, name)(*arguments, **keywords, ax=ax)

    return drawing
