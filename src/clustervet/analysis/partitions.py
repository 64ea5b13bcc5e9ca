"""Clusterings made elsewhere, as labels of the prepared rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.given import Given, labels_of
from clustervet.analysis.naming import named
from clustervet.errors import InputError
from clustervet.measures.scattered import scattered_zero
from clustervet.types import PerRow
from clustervet.validation import as_labels, noise_position
from clustervet.wording import option


def given_partitions(
    geometry: Geometry, labelings: list[Given]
) -> tuple[Geometry, dict[str, PerRow]]:
    """The given clusterings, with −1 for a label 0 that stands for noise, as it does in R."""
    data, partitions = geometry.data, {g.name: labels_of(g, geometry.data) for g in labelings}
    if data.distributed or not (isinstance(geometry.noise, str) and geometry.noise == "auto"):
        return geometry, partitions
    for name, labels in partitions.items():
        if scattered_zero(geometry.points, labels):
            partitions[name] = np.where(labels == 0, -1, labels.astype(np.int64))
            data.notes.append(
                f"In {name!r}, the rows of label 0 are scattered among the others, so are read as "
                f"noise, −1. {option('noise', -1)} keeps them as a cluster."
            )
    return geometry, partitions


def with_names(
    geometry: Geometry, partitions: dict[str, PerRow], names: list[str]
) -> tuple[Geometry, dict[str, PerRow]]:
    (column, labels), *others = partitions.items()
    if others:
        raise InputError(f"{option('names')} fits one clustering. Give the labels of only one.")
    distinct = geometry.data.in_blocks(labels).collect(pd.unique)
    values = as_labels(np.concatenate(distinct)).values
    # Beside names, a −1 would no longer be taken for noise.
    if (noise := noise_position(values, geometry.noise)) is not None:
        geometry, values = replace(geometry, noise=values[noise]), np.delete(values, noise)
    return geometry, {column: named(labels, values, names)}
