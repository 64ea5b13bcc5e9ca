"""Who a description is for."""

from collections.abc import Container
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Occasion:
    """report: add what takes further work: other k, the gap curves and the list of rows.

    show_rows: name rows and quote their cells. Without it a row is only its number.
    switch: offer other values of k inside the page. Given labellings are always offered.
    command: the shell line that repeats the analysis; without it the report gives the Python call.
    source: the name of the table's file.
    told: notes that the reader has had already.
    """

    report: bool = False
    show_rows: bool = True
    switch: bool = True
    command: str | None = None
    source: str | None = None
    told: Container[str] = ()
