"""Labels and classes that come with the table: as columns of it, or as arrays beside it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks
from clustervet.errors import InputError
from clustervet.features.columns import find_column, find_columns, is_selector
from clustervet.features.preparation_notes import on_spellings
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import ALL, Keep
from clustervet.features.survey import survey
from clustervet.features.values import as_text, read_texts
from clustervet.types import Array
from clustervet.validation import (
    as_label_array,
    as_labels,
    check_aligned,
    is_dask,
    is_dask_frame,
    row_index,
)


@dataclass(frozen=True, eq=False)
class Given:
    """One value per input row, as a Series per block. `column` is its column, if it has one."""

    name: str
    column: Hashable | None
    blocks: Blocks
    kind: str

    @classmethod
    def of(cls, table: Any, source: Any, name: str, *, indexed: bool) -> "Given":
        """`source` is a column's name or the values. Only an `indexed` table compares indexes."""
        if not pd.api.types.is_list_like(source) and not is_dask(source):
            column = find_column(table, source)
            blocks = as_blocks(table=table)[0].map(_column, column)
            return cls(str(column), column, blocks, table.dtypes[column].kind)
        if is_dask(source) and not is_dask(table):
            raise InputError(f"{name} is on Dask, but the table is not. Call .compute() on it.")
        if not is_dask(source):
            index = row_index(source) if indexed else None
            source = pd.Series(as_label_array(source, name=name), index, copy=False)
            if index is None and is_dask(table):
                source = source.to_numpy()
            elif index is None:
                check_aligned(table=range(len(table)), **{name: source})
                source.index = table.index
        parts, values = as_blocks(table=table, **{name: source})
        blocks = parts.map(_beside, values, name)
        column = _column_holding(table, source)
        return cls(name if column is None else str(column), column, blocks, source.dtype.kind)

    def of_rows(self, data: Prepared, *, complete: bool) -> Any:
        """The values of the rows of `data.X`. They are `complete` if none can be missing."""
        if not data.distributed:
            return _as_array(self.blocks.parts[0], data.keep.parts[0])
        whole = np.int64 if complete else np.float64
        dtype = {"i": whole, "u": whole, "f": np.float64}.get(self.kind, object)
        return self.blocks.map(_as_dtype, data.keep, dtype).to_array(data.lengths, dtype)


def labels_of(given: Given, data: Prepared) -> Any:
    """The given clustering of the rows of `data.X`."""
    labels = given.of_rows(data, complete=True)
    if not data.distributed and as_labels(labels, name=given.name).k == len(labels):
        raise InputError(
            f"Every row has its own value in {given.name!r}. Give cluster labels, not row names."
        )
    return labels


def _column(part: pd.DataFrame, name: Hashable) -> pd.Series:
    return part[name]


def _beside(part: pd.DataFrame, values: Any, name: str) -> pd.Series:
    check_aligned(table=part, **{name: values})
    return values if isinstance(values, pd.Series) else pd.Series(np.ravel(values))


def _column_holding(table: Any, values: Any) -> Hashable | None:
    """The column that these values are, as in truth=table["class"]. It must not be a feature."""
    if len(table.columns) < 2:
        return None
    if is_dask(table):
        name = values.name if is_dask_frame(values) else None
        return name if name in set(table.columns) and table[name]._name == values._name else None
    first: list[object] = table.iloc[:1].to_numpy(object).ravel().tolist()
    names: list[Hashable] = list(table.columns)
    for column, cell in reversed(list(zip(names, first, strict=False))):
        likely = as_text(cell) == as_text(values.iloc[0]) or values.iloc[:1].hasnans
        if likely and table[column].astype(object).equals(values.astype(object)):
            return column
    return None


def _as_array(values: pd.Series, keep: Keep) -> Array:
    array: Array = np.asarray(values.array[keep])
    if array.dtype.kind == "f":
        array = array.astype(np.float64)
    # One missing label turns the others into floats.
    if array.dtype.kind == "f" and values.hasnans and (np.abs(array) < 2**53).all():
        return array.astype(np.int64) if (array % 1 == 0).all() else array
    return array


def _as_dtype(values: pd.Series, keep: Keep, dtype: Any) -> Array:
    kept = values.iloc[keep]
    gap = {"na_value": None if dtype is object else np.nan} if kept.hasnans else {}
    return np.asarray(kept.to_numpy(dtype, **gap))


def given_labels(table: Any, labels: Any, *, indexed: bool) -> list[Given]:
    """The clusterings meant by a column, a list of columns, an array, or a mapping of these."""
    if labels is None:
        return []
    if isinstance(labels, Mapping | pd.DataFrame):
        named = [(str(name), source) for name, source in labels.items()]
        found = [
            replace(Given.of(table, source, name, indexed=indexed), name=name)
            for name, source in named
        ]
    elif is_selector(labels) or _names_columns(table, labels):
        names = find_columns(table, labels)
        found = [Given.of(table, name, "labels", indexed=indexed) for name in names]
    else:
        found = [Given.of(table, labels, "labels", indexed=indexed)]
    if not found:
        raise InputError("labels is empty. Name a column, or give one label per row.")
    return list({given.name: given for given in found}.values())


def _names_columns(table: Any, labels: Any) -> bool:
    if not isinstance(labels, list | tuple) or not all(isinstance(n, str) for n in labels):
        return False
    distinct = len(set(labels)) == len(labels)
    if is_dask(table) or len(labels) != len(table):
        return distinct or set(labels) <= set(table.columns)
    return distinct and set(labels) <= set(table.columns)


def labelled_rows(labelings: list[Given]) -> Blocks | None:
    """The rows that every clustering labels, so that all are judged on the same ones."""
    if not labelings:
        return None
    return labelings[0].blocks.map(_all_present, *(given.blocks for given in labelings[1:]))


def _all_present(*labelings: pd.Series) -> Keep:
    missing: Array = np.logical_or.reduce([labels.isna().to_numpy() for labels in labelings])
    return ~missing if missing.any() else ALL


def clean_classes(truth: Given, match_case: bool) -> tuple[Given, list[str]]:
    """The classes with letter case and stray spaces evened out, and a note if that mattered."""
    if truth.kind in "biufmM":
        return truth, []
    frames = truth.blocks.map(pd.Series.to_frame, "class")
    found = survey(frames, ["class"], (), frames.map(lambda _: ALL))[0]["class"]
    if found.storage == "object":
        raise InputError(f"{truth.name} must hold one class per row, not lists or other objects.")
    spellings = replace(found, match_case=match_case).spellings
    changes = {text: usual for text, usual in spellings.items() if text != usual}
    cleaned = Given(truth.name, truth.column, truth.blocks.map(_respelled, changes), "O")
    return cleaned, list(on_spellings(truth.name, spellings))


def _respelled(classes: pd.Series, changes: dict[str, str]) -> pd.Series:
    codes, texts = read_texts(classes)
    if not changes:
        return classes.where(codes >= 0)
    usual = np.array([*(changes.get(text, text) for text in texts.tolist()), None])
    return pd.Series(usual[codes], dtype=object)
