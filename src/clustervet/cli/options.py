"""The options that several commands take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

_COLUMNS = Group("Columns", sort_key=2)
_RESULTS = Group("Results", sort_key=3)
_READING = Group("Reading the file (worked out from its content unless given)", sort_key=4)
_RUNNING = Group("Running", sort_key=5)


def option(metavar: str | None = None, group: Group | None = None, **more: Any) -> Parameter:
    if group:
        more["group"] = group
    return Parameter(metavar=metavar, **more)


def count(metavar: str, least: int = 1, group: Group | None = None, **more: Any) -> Parameter:
    return option(metavar, group, validator=validators.Number(gte=least), **more)


def several(metavar: str, group: Group | None = None) -> Parameter:
    return option(f"{metavar}...", group, consume_multiple=1, json_list=False)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """Those of every command."""

    output: Annotated[Path | None, option("FILE", _RESULTS, alias="-o")] = None
    """Write the rows with their clusters: .csv, .tsv, .parquet, or an .xlsx workbook."""
    json: Annotated[bool, option(group=_RESULTS, show_default=False)] = False
    """Print JSON in place of tables."""

    sheet: Annotated[str | None, option("NAME", _READING)] = None
    """A workbook's sheet, by name or number."""
    encoding: Annotated[str | None, option("NAME", _READING)] = None
    """Such as utf-8 or cp1252."""
    separator: Annotated[str | None, option("CHAR", _READING)] = None
    """A character, or comma, semicolon, tab or space."""
    decimal: Annotated[str | None, option("CHAR", _READING)] = None
    """The decimal mark: . or ,"""
    header: Annotated[bool | None, option(group=_READING, negative="--no-header")] = None
    """Whether a row names the columns."""
    transpose: Annotated[bool, option(group=_READING, show_default=False)] = False
    """The things to cluster are the columns, as in a table of genes by samples."""
    annotations: Annotated[str | None, option("FILE", _READING)] = None
    """Join a sample sheet or labels by row name. Its columns are no features unless named."""

    threads: Annotated[int | None, count("N", 1, _RUNNING)] = None
    """How many cores to use; by default all."""
    scheduler: Annotated[str | None, option("ADDRESS", _RUNNING)] = None
    """Work on this Dask cluster; "local" starts one."""
    worker_memory: Annotated[str | None, option("SIZE", _RUNNING)] = None
    """The most memory for each local worker, such as 1GB."""

    def reading(self) -> dict[str, Any]:
        return self._pick("sheet", "encoding", "separator", "decimal", "header", "transpose")

    def destinations(self) -> dict[str, Path | None]:
        """The files to be written, by option."""
        return {"--output": self.output}

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options(TableOptions):
    """Those of the commands that analyse."""

    columns: Annotated[list[str] | None, several("COL", _COLUMNS)] = None
    """Use only these columns. Q1:Q25 is a range, and 'Q*' a pattern."""
    ignore: Annotated[list[str] | None, several("COL", _COLUMNS)] = None
    """Leave these columns out."""
    describe: Annotated[list[str] | None, several("COL", _COLUMNS)] = None
    """Only describe the clusters with these columns; free text, by its words."""
    weights: Annotated[str | None, option("COL", _COLUMNS)] = None
    """Survey weights, which make shares and profiles those of the population."""
    categorical: Annotated[list[str] | None, several("COL", _COLUMNS)] = None
    """Treat these columns of codes as categories with no order."""
    categories: Annotated[Literal["auto", "use", "describe"], option("HOW", _COLUMNS)] = "auto"
    """Whether categories form the clusters or only describe them."""
    scale: Annotated[
        Literal["auto", "standard", "sample", "minmax", "robust", "none"], option("HOW", _COLUMNS)
    ] = "auto"
    """How to put columns on one scale."""
    log: Annotated[list[str] | None, several("COL", _COLUMNS)] = None
    """Take logs of these columns first."""
    missing: Annotated[Literal["fill", "median", "drop", "error"], option("HOW", _COLUMNS)] = "fill"
    """Fill missing cells from their row or with the median, drop their rows, or stop."""
    missing_codes: Annotated[list[str] | None, several("CODE", _COLUMNS)] = None
    """Numbers that mean "missing", or none; by default the likes of -999 are found."""
    censored: Annotated[Literal["auto", "half", "limit", "missing"], option("HOW", _COLUMNS)] = (
        "auto"
    )
    """Read a cell such as <0.5 as half its limit, as the limit, or as missing."""
    match_case: Annotated[bool, option(group=_COLUMNS, show_default=False)] = False
    """Keep apart categories and classes that differ only in letter case."""

    save: Annotated[Path | None, option("FILE", _RESULTS)] = None
    """Save the model, with which "clustervet assign" places new rows."""
    report: Annotated[Path | None, option("FILE", _RESULTS)] = None
    """Write a report, as one .html file."""
    show_rows: Annotated[bool, option(group=_RESULTS, show_default=False)] = False
    """Put the rows' names and cells in the report and the plots."""
    plots: Annotated[Path | None, option("DIR", _RESULTS)] = None
    """Save every plot in this folder."""
    plot_format: Annotated[Literal["png", "svg"], option("KIND", _RESULTS)] = "png"
    """The format of the plots."""

    seed: Annotated[int, count("N", 0, _RUNNING)] = 0
    """The same seed gives the same result."""
    exact: Annotated[bool, option(group=_RUNNING, show_default=False)] = False
    """Measure every pair of rows, however large the table."""

    def analysing(self) -> dict[str, Any]:
        names = "columns ignore describe weights categorical categories scale log missing censored"
        return self._pick(*names.split(), "match_case", "exact") | {
            "missing_codes": self.missing_codes or "auto",
            "rng": self.seed,
        }

    def destinations(self) -> dict[str, Path | None]:
        return super().destinations() | {"--report": self.report, "--save": self.save}
