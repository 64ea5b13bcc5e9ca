"""What it takes to repeat a run: the seed, and the keywords that were given."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from clustervet.types import Seed
from clustervet.validation import as_generator


def as_seed(rng: Seed) -> int:
    """One number that stands for `rng`. Every step gets it, as if it were called on its own."""
    generator = as_generator(rng)
    return int(rng) if isinstance(rng, int | np.integer) else int(generator.integers(2**31))


def given_options(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that differ from the function's keyword defaults."""
    defaults = function.__kwdefaults__ or {}
    return {
        name: values[name]
        for name, default in defaults.items()
        if name in values and (type(values[name]) is not type(default) or values[name] != default)
    }
