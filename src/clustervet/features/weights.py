"""Design weights: how many of the population each row of a survey stands for."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.errors import InputError
from clustervet.features.columns import find_column
from clustervet.features.recipe import Keep
from clustervet.features.values import read_numbers
from clustervet.types import Floats, RowFrame
from clustervet.wording import counted, option


def weight_column(
    table: RowFrame, weights: Hashable | None, reserved: Mapping[Hashable, str]
) -> dict[Hashable, str]:
    """The column that `weights` names, if any, with the reason why it is no feature."""
    if weights is None:
        return {}
    if pd.api.types.is_list_like(weights) and not isinstance(weights, tuple):
        raise InputError(
            f"{option('weights')} takes the name of one column. Add the weights to the table."
        )
    name = find_column(table, weights)
    if name in reserved:
        raise InputError(f"Column {str(name)!r} holds {reserved[name]}, so cannot be the weights.")
    return {name: "the weights"}


def read_weights(part: pd.DataFrame, keep: Keep, name: Hashable) -> Floats:
    return read_numbers(part[name])[keep]


def check_weights(parts: Blocks, keep: Blocks, name: Hashable) -> str:
    """Refuse weights that no population has. Returns the note that tells of good ones."""
    gaps, negative, positive = np.sum(parts.collect(_count_block, keep, name), axis=0).tolist()
    column = f"The weights in {str(name)!r}"
    if gaps:
        raise InputError(
            f"{column} are missing, or no finite number, in {counted(gaps, 'row')}. Give every "
            "row a weight; 0 leaves it out of the sizes and profiles."
        )
    if negative:
        raise InputError(
            f"{column} are negative in {counted(negative, 'row')}. A weight is how many of the "
            "population a row stands for, so 0 or more."
        )
    if not positive:
        raise InputError(f"{column} are all 0. Name a column of survey weights.")
    return (
        f"Sizes and profiles are weighted by the column {str(name)!r}. In finding and judging "
        "the clusters, every row counts the same."
    )


def _count_block(part: pd.DataFrame, keep: Keep, name: Hashable) -> list[int]:
    weights = read_weights(part, keep, name)
    return [int(rows.sum()) for rows in (np.isnan(weights), weights < 0, weights > 0)]
