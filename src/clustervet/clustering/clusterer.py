"""What the gap statistic, the stability and the analysis ask of a clustering method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from clustervet.clustering.checks import check_enough_rows, check_row_limit
from clustervet.clustering.numbering import largest_first
from clustervet.clustering.rules import AnyRule
from clustervet.compute.parallel import current_client, distribute
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.types import Array, Ints, Seed
from clustervet.validation import as_count, as_generator, as_matrix


@dataclass(frozen=True, eq=False)
class Fitted:
    """Labels from 0, with −1 for noise, and the method's own way to label new rows, if any."""

    labels: Array
    predict: Callable[[Any], Any] | None = None
    rule: AnyRule | None = None


@dataclass(frozen=True, eq=False)
class Clusterer(ABC):
    name: str
    metric: Any
    n_init: int

    takes_metric: ClassVar[bool] = False
    # Other people's code may share state between calls, or start threads of its own.
    runs_on_threads: ClassVar[bool] = False

    @property
    def max_rows(self) -> int | None:
        return None

    @property
    def takes_k(self) -> bool:
        return True

    def own_k(self) -> int | None:
        """The k that the clusterer was set up with, if any."""
        return None

    def data(self, X: Any) -> Any:
        """`X`, validated, in the form that `fit` takes."""
        rows = as_matrix(X)
        check_row_limit(self.name, len(rows), self.max_rows)
        return rows

    def count(self, data: Any) -> int:
        return len(data)

    def take(self, data: Any, rows: Ints) -> Any:
        return data.take(rows, axis=0)

    @abstractmethod
    def fit(self, data: Any, k: int | None, rng: np.random.Generator) -> Fitted:
        """Cluster validated data. A method that takes no k ignores it."""

    def sweep(self, data: Any, ks: Sequence[int], rng: np.random.Generator) -> list[Array]:
        """The labels for each of the rising `ks`."""
        return [self.fit(data, k, rng).labels for k in ks]

    def checked_k(self, k: int | None, rows: int) -> int | None:
        if not self.takes_k:
            return None
        k = self.own_k() if k is None else k
        if k is None:
            raise InputError(f"The {self.name} method needs the number of clusters. Give k.")
        check_enough_rows(rows, as_count(k, "k"))
        return int(k)

    def require_k(self, purpose: str) -> None:
        if not self.takes_k:
            raise InputError(
                f"{purpose} varies the number of clusters, and {self.name} takes none. "
                "Use kmeans, pam, a linkage, gmm, an estimator with n_clusters, or f(X, k)."
            )

    def labels(self, X: Any, k: int | None = None, rng: Seed = 0) -> Ints:
        """Cluster `X`. Labels run from 0, largest cluster first; −1 is noise."""
        data = self.data(X)
        found = self.fit(data, self.checked_k(k, self.count(data)), as_generator(rng)).labels
        return largest_first(found, int(found.max()) + 1)[0]

    def distribute(
        self, task: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any], label: str
    ) -> Iterator[Any]:
        """`parallel.distribute` for tasks that call this clusterer."""
        if self.runs_on_threads or current_client() is not None:
            return distribute(task, shared, items, label=label)
        return track((task(shared, item) for item in items), label, len(items))
