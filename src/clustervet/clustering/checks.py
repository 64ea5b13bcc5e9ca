"""Refusals that the clustering methods share."""

from clustervet.errors import InputError


def check_enough_rows(rows: int, k: int) -> None:
    if k > rows:
        raise InputError(f"k is {k}, but there are only {rows} rows. Choose k from 1 to {rows}.")


def check_row_limit(method: str, rows: int, limit: int | None) -> None:
    if limit is not None and rows > limit:
        raise InputError(
            f"The {method} method takes at most {limit:,} rows, since its work grows with their "
            f"square, and there are {rows:,}. Use kmeans, or cluster a sample of the rows."
        )
