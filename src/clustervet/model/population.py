"""The census of the population that a weighted sample stands for."""

from collections.abc import Hashable
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.features.recipe import ALL
from clustervet.features.weights import read_weights
from clustervet.model.census import Census, Counts
from clustervet.model.model import Model
from clustervet.types import Floats

_DRAWS_PER_ROW = 10


def population_of(model: Model, parts: Blocks, name: Hashable, most_rows: int) -> Census:
    """Rows are drawn in proportion to their weights, and counted as any new rows are.

    The counts are then those of Kish's effective number of rows, which is all the evidence has.
    """
    rows, total, squares = np.sum(parts.collect(_sums, name), axis=0)
    draws = min(_DRAWS_PER_ROW * rows, most_rows)
    drawn = parts.collect(_census, model, name, draws / total)
    census: Census = reduce(add, filter(None, drawn))
    share = min(total**2 / squares / draws, 1)

    def scaled(of: Counts) -> Counts:
        return Counts(round(of.rows * share), np.rint(of.counts * share).astype(np.int64))

    counts = {key: scaled(each) for key, each in vars(census).items() if isinstance(each, Counts)}
    # The lowest and highest are cells.
    moments = [replace(each, low=np.inf, high=-np.inf) for each in census.moments]
    return Census(**counts, moments=moments)


def _weights(part: pd.DataFrame, name: Hashable) -> Floats:
    """Only the weights of the rows that were clustered have been checked."""
    return np.nan_to_num(read_weights(part, ALL, name), posinf=0).clip(0)


def _sums(part: pd.DataFrame, name: Hashable) -> list[float]:
    weights = _weights(part, name)
    return [len(weights), weights.sum(), float(weights @ weights)]


def _census(part: pd.DataFrame, model: Model, name: Hashable, per_weight: float) -> Census | None:
    reached = np.rint(np.cumsum(_weights(part, name)) * per_weight).astype(np.int64)
    rows = np.repeat(np.arange(len(part)), np.diff(reached, prepend=0))
    return model.assign_block(part.take(rows)).summary.census if len(rows) else None
