"""The clusterings that were asked for: each method, with each k or at a height."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from clustervet.analysis import grouping as groupings
from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.naming import check_names
from clustervet.analysis.search import Search
from clustervet.clustering.adapter import Clusterer, as_clusterer
from clustervet.clustering.linkages import LINKAGES
from clustervet.errors import InputError
from clustervet.types import Method
from clustervet.validation import as_count
from clustervet.wording import listed, option

MOST_COMBINATIONS = 200


class Plan(NamedTuple):
    """One clustering to make. `method` is what to call it: "auto", or the clusterer's name."""

    method: str
    clusterer: Clusterer
    k: int | None
    height: float | None

    def run(self, geometry: Geometry, found: Search | None) -> Grouping:
        if self.height is not None:
            return groupings.cut_by_height(geometry, self.clusterer, self.height)
        return groupings.cluster(geometry, self.clusterer, self.method == "auto", self.k, found)


def planned(
    geometry: Geometry,
    method: Any,
    k: int | list[int] | None,
    height: float | None,
    names: list[str] | None,
) -> "Plan | Plans":
    """Settled, and held against the table's size, before any long work."""
    if k is not None and height is not None:
        raise InputError(f"Cut the tree by {option('k')} or by {option('height')}, not by both.")
    if names is not None and isinstance(k, int):
        check_names(names, k)
    several = isinstance(method, list | tuple)
    if not several and not isinstance(k, list):
        return _plan(geometry, method, k, height)
    ks = k if isinstance(k, list) else [k]
    return _plans(geometry, method if several else [method], ks, height)


def _plan(
    geometry: Geometry, method: Method, k: int | None, height: float | None, name: str = ""
) -> Plan:
    if height is not None and groupings.is_auto(method):
        method, name = "ward", ""
    clusterer = groupings.clusterer_for(method, geometry, k)
    if height is not None and clusterer.name not in LINKAGES:
        raise InputError(
            f"{option('height')} cuts a tree, and {clusterer.name} makes none. Use one of "
            f"{listed(LINKAGES)} as the method."
        )
    return Plan(name or _name(method), clusterer, k, height)


def _name(method: Method) -> str:
    return "auto" if groupings.is_auto(method) else as_clusterer(method).name


def as_ks(k: Any) -> int | list[int] | None:
    """One number, or several in rising order."""
    if k is None or isinstance(k, str) or not pd.api.types.is_list_like(k):
        return None if k is None else as_count(k, "k")
    ks = [as_count(each, "k") for each in islice(k, MOST_COMBINATIONS + 1)]
    _check_count(len(ks), "k")
    return sorted(set(ks))


def _check_count(count: int, keyword: str) -> None:
    if not count:
        raise InputError(f"{option(keyword)} is empty. Give at least one, or leave it out.")
    if count > MOST_COMBINATIONS:
        raise InputError(
            f"At most {MOST_COMBINATIONS} combinations of k and method are compared. Give fewer."
        )


@dataclass
class Plans:
    """Those that can run, and why each of the others cannot."""

    runnable: list[Plan] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        try:
            yield
        # Not only our own refusals: scikit-learn's, and those of any estimator.
        except ValueError as error:
            self.not_run[name] = str(error)

    def refusal(self) -> InputError:
        name, why = next(iter(self.not_run.items()))
        return InputError(f"None of the combinations can run. For {name}: {why}")


def title(method: str, k: int | None) -> str:
    return method if k is None else f"{method}, k = {k}"


def _plans(
    geometry: Geometry, methods: Iterable[Method], ks: Sequence[int | None], height: float | None
) -> Plans:
    """A method that finds k itself is run once. A name that is no method's is refused."""
    if geometry.data.distributed:
        raise InputError(
            "Comparing several k or methods needs the rows in memory. Call .compute() on a sample."
        )
    named, found = _by_name(methods), Plans()
    _check_count(len(named) * len(ks), "method")
    for name, method in named.items():
        for k in ks if groupings.is_auto(method) or as_clusterer(method).takes_k else [None]:
            with found.trying(title(name, k)):
                found.runnable.append(_plan(geometry, method, k, height, name))
    if not found.runnable:
        raise found.refusal()
    return found


def _by_name(methods: Iterable[Method]) -> dict[str, Method]:
    """Two estimators of one class are told apart by a number."""
    named: dict[str, Method] = {}
    for method in methods:
        name = _name(method)
        if name in named and not isinstance(method, str):
            name = f"{name} {1 + sum(other.split()[0] == name for other in named)}"
        named[name] = method
    return named
