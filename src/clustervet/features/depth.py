"""Is this a table of samples by genes, whose rows differ most in how deeply each was measured?"""

import numpy as np

from clustervet.features.prepared import Prepared
from clustervet.features.scaling import VERY_WIDE
from clustervet.wording import option

# Each sample follows the genes' usual levels this closely. Baskets and texts follow none.
_ALIKE = 0.8
# Genes differ in level more than samples in depth. Shops differ in size more than their days do.
_LEVELS_OVER_DEPTHS = 1.5
# Depth shifts no zero, so it does not cancel from the correlation of rows that are mostly zeros.
_MOST_ZEROS = 0.5
_GLANCE = 200


def depth_note(data: Prepared) -> str | None:
    """Why to compare the rows by correlation, if so. In logs, depth only shifts a whole row."""
    logged = all(column.log_offset is not None for column in data.columns)
    if data.distributed or not logged or data.scale != "none" or len(data.columns) < VERY_WIDE:
        return None
    X = data.X[:: max(1, data.rows_used // _GLANCE)]
    if (X.min(axis=0) == X).mean() > _MOST_ZEROS:
        return None
    levels, depths = X.mean(axis=0), X.mean(axis=1)
    if levels.std() <= _LEVELS_OVER_DEPTHS * depths.std() or not np.ptp(data.X, axis=1).all():
        return None
    alike = ((X - depths[:, None]) * (levels - levels.mean())).mean(axis=1)
    if np.median(alike / (X.std(axis=1) * levels.std())) < _ALIKE:
        return None
    return (
        "The rows share one profile of high and low columns, as samples of genes do, so they are "
        "compared by the correlation of their logs, in which sequencing depth has no say; "
        f"{option('metric', 'euclidean')} lets their totals count."
    )
