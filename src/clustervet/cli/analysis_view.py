"""What `analyze` and `score` print: the verdict first, then its evidence."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from clustervet.analysis import Analysis
from clustervet.cli.agreement_view import agreement_view
from clustervet.cli.shared_view import by_reason, data_view, largest, silhouette_view, verdict_view
from clustervet.cli.terminal import aside, bullets, decimals, name, section, table
from clustervet.measures.catalogue import MEASURES
from clustervet.wording import listed

_METHODS = {"kmeans": "k-means", "pam": "PAM", "ward": "Ward", "gmm": "Gaussian mixture"}
_METHODS |= {"hdbscan": "HDBSCAN", "choose_k": "the groups found"}
_SCALINGS = {"none": "as given", "standard": "standardised", "minmax": "min-max scaled"}
_RANKING = {"k": "k", "coverage": "coverage", "silhouette": "silhouette"}
_RANKING |= {"davies_bouldin": "DB", "adjusted_rand": "adj. Rand", "purity": "purity"}


def analysis_view(result: Analysis, told: list[str]) -> Iterator[RenderableType]:
    yield from verdict_view(result)
    if result.comparison is not None:
        yield _ranking(result.comparison.table, result.comparison.by)
    if result.silhouette is not None:
        made_by = result.labels_name or _METHODS.get(result.method, result.method)
        metric = "" if result.metric == "euclidean" else f", {result.metric} distance"
        title = "Segments" if result.is_segmentation else f"Clusters ({made_by}{metric})"
        yield silhouette_view(result.silhouette, title, result.stability)
    if result.scalings:
        figures = [[_SCALINGS[scale], decimals(mean)] for scale, mean in result.scalings.items()]
        advice = "Columns differ in units. --scale names the scaling that the labels were made in."
        yield section(
            "Mean silhouette by scaling", table(["numbers", "silhouette"], figures), aside(advice)
        )
    if result.profiles is not None:
        yield _profiles(result.profiles.by_cluster)
    if result.agreement is not None:
        yield from agreement_view(result.agreement, str(result.truth_name))
    if measures := _measures(result):
        yield measures
    if result.left_out:
        reasons = by_reason(result.left_out).items()
        lines = (f"{listed(map(_title, what), 10)}: {why}" for why, what in reasons)
        yield section("Not computed", bullets(lines))
    yield data_view(result.data, told)


def _title(measure: str) -> str:
    return (
        MEASURES[measure].title if measure in MEASURES else measure.replace("_", " ").capitalize()
    )


def _ranking(ranked: Any, by: str) -> RenderableType:
    shown = [column for column in _RANKING if column in ranked]
    rows = [
        [f"{row['rank']:.0f}", name(label, 16), decimals(row["score"])]
        + [decimals(row[column], {"k": 0, "coverage": 2}.get(column, 3)) for column in shown]
        for label, row in ranked.iterrows()
    ]
    headers = ["", "labels", "score", *(_RANKING[column] for column in shown)]
    reading = f"Score: {_title(by)}, with −1 for each row called noise."
    reading += " DB is Davies–Bouldin." * ("davies_bouldin" in shown)
    return section("Ranking", table(headers, rows, left=(1,)), aside(reading))


def _profiles(by_cluster: Any) -> RenderableType:
    clusters, rest = largest(by_cluster)
    rows = [
        [
            name(row.Index, 14),
            f"{row.summary}. Typical rows: {row.typical}" if row.typical else row.summary,
        ]
        for row in clusters.itertuples()
    ]
    grid = table(["cluster", "its mean or share vs that of all rows"], rows, wraps=1)
    return section("What sets each cluster apart", grid, rest)


def _measures(result: Analysis) -> RenderableType | None:
    values = dict(result.indices)
    if result.hopkins is not None:
        values["hopkins"] = result.hopkins.statistic
    rows = [
        [
            MEASURES[key].title + " (estimated)" * (key in result.estimated),
            decimals(value),
            MEASURES[key].better,
            MEASURES[key].range,
        ]
        for key, value in values.items()
    ]
    if not rows:
        return None
    sampled = [_title(key) for key in result.estimated if key not in MEASURES]
    note = aside(f"Estimated from a sample of rows: {listed(sampled)}.") if sampled else None
    grid = table(["measure", "value", "better", "range"], rows, left=(0, 2, 3))
    return section("Other measures", grid, note)
