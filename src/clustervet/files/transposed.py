"""A table whose columns are the things to cluster, such as genes by samples, turned round."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.files.cells import cell_text
from clustervet.files.column_types import Marks, holds_text, type_columns
from clustervet.files.limits import check_columns
from clustervet.files.loaded import Loaded, load_frame, unique_names
from clustervet.types import Array
from clustervet.wording import counted, listed, option

# Numbers that say which gene or peak a row is, as featureCounts and the like write them.
_ABOUT_THE_ROW = re.compile(
    r"(?:\w+[ _.])?id|(?:entrez|gene)[ _.]?(?:gene|id|length)?|chr(?:om|omosome)?|start|end|strand"
    r"|length|width|pos(?:ition)?|m/?z|rt|wavelength|wavenumber",
    re.IGNORECASE,
)
# Words that name a fact or a figure about a gene, unless a number follows, as in Total_2.
_FIGURE = re.compile(
    r"(?<![a-z])(?:start|end|length|position|gc|(?:base ?)?mean|average|avg|ave|median|total|sum|sd"
    r"|variance|[pq] ?val(?:ue)?|padj|fdr|stat|lfc ?se|log ?2? ?(?:fc|fold ?change|cpm)"
    r"|fold ?change|score|coverage|weight|mass|peptides)(?![a-z])\D*$"
)
# Where samples rank the genes this much alike, a column under the second figure is no sample.
_ALIKE, _UNRELATED = 0.6, 0.2
_FEWEST_GENES, _GLANCE = 100, 2000
# A few rows of words, such as each sample's group, leave a column one of numbers.
_MOSTLY = 0.5


def transposed(loaded: Loaded, decimal: str | None) -> Loaded:
    """The header names the rows, and the row names or the first column name the columns."""
    table = loaded.table
    check_columns(len(table))
    first = len(loaded.names) - table.shape[1]
    naming = 0 if first else _naming_column(loaded)
    places = [c for c in range(first, len(loaded.names)) if c != naming]
    numeric = [c for c in places if loaded.columns[c].values.dtype.kind in "iuf"]
    kept = numeric if len(numeric) > _MOSTLY * len(places) else list(places)
    kept = _samples(loaded, [c for c in kept if not _ABOUT_THE_ROW.fullmatch(loaded.names[c])])
    if not kept:
        raise InputError(
            f"No column is left to become a row. Leave out {option('transpose', True)}."
        )
    labels = [""] * len(table) if naming is None else map(cell_text, _saved(loaded, [naming])[0])
    names = unique_names(label or f"V{place}" for place, label in enumerate(labels, 1))
    frame, notes = _turned(loaded, kept, names, Marks(decimal or loaded.style.decimal))
    frame.index = pd.Index([loaded.names[c] for c in kept])
    told = [note for note in table.attrs["notes"] if not note.startswith("Column ")]
    told.append(f"Transposed to {counted(len(frame), 'row')} by {counted(len(names), 'column')}.")
    if dropped := [loaded.names[c] for c in sorted(set(places) - set(kept))]:
        told.append(f"Left out what only describes the file's rows: {listed(dropped)}.")
    return load_frame(frame).noting(*told, *notes)


def _samples(loaded: Loaded, places: list[int]) -> list[int]:
    """Without the columns at either end that hold figures about the genes, by name or by values."""
    names = {c: re.sub(r"[\W_]+", " ", loaded.names[c].casefold()) for c in places}
    odd = {c for c in places if _FIGURE.search(names[c])}
    numeric = [c for c in places if c not in odd and loaded.columns[c].values.dtype.kind in "iuf"]
    if len(loaded.table) >= _FEWEST_GENES and numeric:
        step = max(1, len(loaded.table) // _GLANCE)
        some = {c: pd.Series(loaded.columns[c].values[::step]).astype(float) for c in numeric}
        ranks = pd.DataFrame(some).rank(pct=True)
        with np.errstate(all="ignore"):
            alike = ranks.corrwith(ranks.median(axis=1))
        if alike.median() > _ALIKE:
            # A failed sample is unrelated too, but is named like the others.
            shapes = Counter(_shape(names[c]) for c in places)
            odd |= {c for c in numeric if alike[c] < _UNRELATED and shapes[_shape(names[c])] == 1}
    inner = [at for at, c in enumerate(places) if c not in odd]
    return places[inner[0] : inner[-1] + 1] if len(inner) > 1 else places


def _shape(name: str) -> str:
    """Names with a number in them are of one kind. Any other is its own."""
    return "numbered" if re.search(r"\d", name) else name


def _naming_column(loaded: Loaded) -> int | None:
    """The first, if it names or counts the rows. Else the first of text."""
    first = pd.Series(loaded.columns[0].values)
    if first.dtype.kind not in "iuf" or _ABOUT_THE_ROW.fullmatch(loaded.names[0]):
        return 0
    if (
        first.dtype.kind == "i"
        and len(first) > 2
        and first.diff().nunique() == 1
        and first.is_unique
    ):
        return 0
    return next((c for c, column in enumerate(loaded.columns) if holds_text(column.values)), None)


def _saved(loaded: Loaded, places: list[int]) -> list[Array]:
    return [np.concatenate(parts) for parts in zip(*loaded.cells(places), strict=True)]


def _turned(
    loaded: Loaded, kept: list[int], names: list[str], marks: Marks
) -> tuple[pd.DataFrame, list[str]]:
    """Rows of numbers are turned as they were read. Any other is typed again from its cells."""
    numbers = np.full((len(kept), len(names)), np.nan)
    for row, place in enumerate(kept):
        if (values := loaded.columns[place].values).dtype.kind in "iuf":
            numbers[row] = pd.Series(values).to_numpy(float, na_value=np.nan)
    frame = pd.DataFrame(numbers, columns=names, copy=False)
    exact = all(
        loaded.columns[c].exact and loaded.columns[c].values.dtype.kind in "iuf" for c in kept
    )
    if exact or not len(gappy := np.flatnonzero(np.isnan(numbers).any(axis=0))):
        return frame, []
    cells = np.array([column[gappy] for column in _saved(loaded, kept)])
    rows = {names[place]: cells[:, at] for at, place in enumerate(gappy)}
    typed, _ = type_columns(rows, np.arange(1, len(kept) + 1), marks)
    again = pd.DataFrame({name: column.values for name, column in typed.items()})
    notes = [note for column in typed.values() for note in column.notes]
    return pd.concat([frame.drop(columns=list(typed)), again], axis=1)[names], notes
