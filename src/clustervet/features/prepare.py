"""From table to features, in one place.

Every decision rests on summaries that add up over blocks of rows, so a table in memory and one
on Dask go through the same code. A complete table of plain numbers takes one pass.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks
from clustervet.errors import InputError
from clustervet.features import calibration, cautions, logs, preparation_notes, refusals, scaling
from clustervet.features.columns import as_table, find_columns
from clustervet.features.kinds import kind_of
from clustervet.features.moments import Moments
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import ALL, Column, Keep, rows_to_keep
from clustervet.features.roles import CATEGORIES, assign_roles
from clustervet.features.survey import Survey, survey
from clustervet.files.output_columns import earlier_output
from clustervet.types import ColumnNames, RowFrame, TableLike
from clustervet.validation import check_choice
from clustervet.wording import counted, option

MISSING = ("fill", "drop", "error")


def prepare(
    table: TableLike,
    *,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    categorical: ColumnNames = None,
    categories: str = "auto",
    scale: str = "auto",
    log: ColumnNames = None,
    missing: str = "fill",
    match_case: bool = False,
    reserved: Mapping[Hashable, str] | None = None,
    classes_known: bool = False,
    labelled: Blocks | None = None,
    as_given: bool = False,
    gower: bool = False,
) -> Prepared:
    """Choose, code, fill and scale the columns of a table. The options are those of `analyze`.

    The last five are for callers with more to say: `reserved` columns are no features, each for
    its reason; `labelled` masks the rows that may take part; `as_given` makes the automatic
    scaling none at all; `gower` prepares for a distance that takes mixed columns and gaps.

    >>> table = pd.DataFrame({"id": [1, 2, 3, 4], "kg": [50, 60, 80, 90], "m": [1.6, 1.7, 2, None]})
    >>> data = prepare(table)
    >>> data.used, data.skipped, data.scale, data.filled
    (['kg', 'm'], {'id': 'identifier'}, 'standard', {'m': 1})
    """
    check_choice(categories, "categories", CATEGORIES)
    check_choice(scale, "scale", scaling.SCALES)
    check_choice(missing, "missing", MISSING)
    table = as_table(table)
    chosen, categorical = find_columns(table, columns), find_columns(table, categorical)
    unused = _set_aside(table, chosen, find_columns(table, ignore), reserved or {})

    (parts,) = as_blocks(table=table)
    names = [name for name in table.columns if name not in unused]
    keep = given = labelled or parts.map(_all_rows)
    surveys, lengths, offered = survey(parts, names, categorical, given)
    if match_case:
        surveys = {name: replace(found, match_case=True) for name, found in surveys.items()}
    rows = sum(lengths)
    if rows < 2:
        raise InputError(f"The table has {counted(rows, 'row')}: too few to cluster.")
    kinds = {n: kind_of(n, surveys[n], rows, categorical=n in categorical) for n in names}
    roles = assign_roles(
        kinds,
        surveys,
        chosen=bool(chosen),
        categorical=categorical,
        categories="use" if gower and categories == "auto" else categories,
    )
    unused |= roles.skipped
    used = roles.used
    refusals.require_features(used, unused)
    refusals.require_room(used, max(lengths))

    gaps = {name: rows - found.present for name, found in surveys.items()}
    gaps |= {c.name: rows - surveys[c.name].moments.count for c in used if not c.levels}
    gappy = [column for column in used if gaps[column.name]]
    # Gower's distance needs a filled column in common between any two rows.
    most_gaps = (len(used) - gower) // 2 if missing == "fill" else 0
    if gappy:
        keep = parts.map(rows_to_keep, given, gappy, most_gaps)
    moments = [surveys[column.name].moments for column in used]
    if gappy or offered < rows or any(column.levels for column in used):
        moments, lengths = calibration.measure(parts, keep, used)
    if missing == "error" and sum(lengths) < offered:
        raise refusals.missing_error(gappy, gaps)
    refusals.require_rows(used, moments, sum(lengths), rows)
    filled = {str(c.name): sum(lengths) - m.count for c, m in zip(used, moments, strict=True)}
    filled = {name: count for name, count in filled.items() if count}

    auto = scale == "auto" and not as_given and not gower
    used, logged_moments = logs.take_logs(
        parts, keep, used, moments, find_columns(table, log), auto
    )
    one_scale = _on_one_scale(used, logged_moments, auto)
    scale, why = _resolve_scale(scale, one_scale, as_given=as_given, gower=gower)
    used = calibration.fill_and_scale(
        parts, keep, used, logged_moments, surveys, scale, filled, auto
    )

    pairs = list(zip(used, logged_moments, strict=True))
    rare = [c.name for c, m in pairs if auto and not one_scale and scaling.has_rare_level(c, m)]
    notes = [
        *([] if parts.distributed else table.attrs.get("notes", [])),
        *preparation_notes.on_cells([*used, *roles.described], surveys),
        *roles.notes,
        *(() if gower else preparation_notes.on_features(used, scale, why, rare)),
        *preparation_notes.on_gaps(
            filled, offered - sum(lengths), "keep" if gower and missing == "fill" else missing
        ),
        *preparation_notes.on_unlabelled(rows - offered),
    ]
    alike = gower or (one_scale and scale == "none")
    found = list(cautions.on_features(used, logged_moments, surveys, scale, alike=alike))
    if not classes_known and not chosen:
        found[:0] = cautions.class_among_features(used, surveys, names)
    if not gower:
        found += cautions.many_filled(filled, sum(lengths))
    return Prepared(
        table=table,
        parts=parts,
        keep=keep,
        rows=rows,
        lengths=lengths,
        columns=used,
        describing=roles.described,
        profiled=_for_profiles(used, moments, roles.described, surveys),
        unused={name: unused[name] for name in table.columns if name in unused},
        kinds={name: kind.name for name, kind in kinds.items()},
        gaps=gaps,
        moments=moments,
        logged_moments=logged_moments,
        scale="none" if gower else scale,
        one_scale=one_scale,
        most_gaps=most_gaps,
        filled={} if gower else filled,
        notes=notes,
        cautions=found,
    )


def _set_aside(
    table: RowFrame,
    chosen: list[Hashable],
    ignored: list[Hashable],
    reserved: Mapping[Hashable, str],
) -> dict[Hashable, str]:
    """The columns that are no features whatever they hold, with the reasons."""
    unused: dict[Hashable, str]
    if chosen:
        wanted = set(chosen)
        unused = {
            name: f"not among {option('columns')}" for name in table.columns if name not in wanted
        }
    else:
        unused = dict.fromkeys(earlier_output(table.columns), "added by an earlier run")
    return unused | dict.fromkeys(ignored, "ignored on request") | dict(reserved)


def _all_rows(_: pd.DataFrame) -> Keep:
    return ALL


def _on_one_scale(used: list[Column], moments: list[Moments], auto: bool) -> bool:
    logged = [column.log_offset is not None for column in used]
    if auto and any(logged):
        return all(logged) and scaling.is_panel(used)
    return scaling.share_a_scale(used, moments)


def _resolve_scale(scale: str, one_scale: bool, *, as_given: bool, gower: bool) -> tuple[str, str]:
    """The scaling to apply, and the end of the sentence that says why."""
    if scale != "auto":
        return scale, ", as asked"
    if one_scale:
        return (
            "none",
            f", since the columns share one scale; {option('scale', 'standard')} standardises them",
        )
    if as_given and not gower:
        return (
            "none",
            f", since the space that the labels came from is unknown; {option('scale')} sets it",
        )
    return (
        "standard",
        f", since the columns differ in units; {option('scale', 'none')} leaves them alone",
    )


def _for_profiles(
    used: list[Column],
    moments: list[Moments],
    described: list[Column],
    surveys: Mapping[Hashable, Survey],
) -> list[Column]:
    """Flags, and codes that only describe, are shown by level: their means would say little."""

    def by_level(column: Column) -> Column:
        return Column(column.name, "category", column.levels or tuple(surveys[column.name].levels))

    profiled = [
        by_level(column)
        if column.levels or (column.kind == "ordinal" and len(surveys[column.name].levels) == 2)
        else Column(column.name, column.kind, center=found.mean, spread=found.sd or 1.0)
        for column, found in zip(used, moments, strict=True)
    ]
    return profiled + [by_level(column) for column in described]
