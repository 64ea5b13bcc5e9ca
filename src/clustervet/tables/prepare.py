"""From table to features, in one place.

Every decision rests on summaries that add up over blocks of rows, so a table in memory and one
on Dask go through the same code. A complete table of plain numbers takes one pass.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clustervet.blocks import Blocks, as_blocks
from clustervet.errors import InputError
from clustervet.tables import cautions, preparation_notes, scaling
from clustervet.tables.columns import as_table, earlier_output, find_columns
from clustervet.tables.encoding import ALL, Column, Keep, count_kept, rows_to_keep
from clustervet.tables.kinds import kind_of
from clustervet.tables.moments import Moments
from clustervet.tables.prepared import Prepared
from clustervet.tables.quantiles import quantiles
from clustervet.tables.roles import CATEGORIES, assign_roles
from clustervet.tables.survey import Survey, survey
from clustervet.tables.values import count_levels
from clustervet.tables.wording import counted, listed
from clustervet.validation import check_choice

MISSING = ("fill", "drop", "error")


def prepare(
    table: Any,
    *,
    columns: Any = None,
    ignore: Any = None,
    categorical: Any = None,
    categories: str = "auto",
    scale: str = "auto",
    log: Any = None,
    missing: str = "fill",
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
    rows = sum(lengths)
    if rows < 2:
        raise InputError(f"The table has {counted(rows, 'row')}: too few to cluster.")
    kinds = {n: kind_of(n, surveys[n], rows, categorical=n in categorical) for n in names}
    roles = assign_roles(
        kinds,
        chosen=bool(chosen),
        categorical=categorical,
        categories="use" if gower and categories == "auto" else categories,
    )
    unused |= roles.skipped
    used = roles.used
    _require_features(used, unused)

    gaps = {name: rows - found.present for name, found in surveys.items()}
    gaps |= {c.name: rows - surveys[c.name].moments.count for c in used if not c.levels}
    gappy = [column for column in used if gaps[column.name]]
    most_gaps = len(used) // 2 if missing == "fill" else 0
    if gappy:
        keep = parts.map(rows_to_keep, given, gappy, most_gaps)
    moments = [surveys[column.name].moments for column in used]
    if gappy or offered < rows or any(column.levels for column in used):
        moments, lengths = _measure(parts, keep, used)
    if missing == "error" and sum(lengths) < offered:
        raise _missing_error(gappy, gaps)
    _require_rows(used, moments, sum(lengths), rows)
    filled = {str(c.name): sum(lengths) - m.count for c, m in zip(used, moments, strict=True)}
    filled = {name: count for name, count in filled.items() if count}

    auto = scale == "auto" and not as_given and not gower
    used, logged_moments = _take_logs(parts, keep, used, moments, find_columns(table, log), auto)
    one_scale = _on_one_scale(used, logged_moments, auto)
    scale, why = _resolve_scale(scale, one_scale, as_given=as_given, gower=gower)
    used = _fill_and_scale(parts, keep, used, logged_moments, surveys, scale, filled, auto)

    pairs = list(zip(used, logged_moments, strict=True))
    rare = [c.name for c, m in pairs if auto and not one_scale and scaling.has_rare_level(c, m)]
    notes = [
        *getattr(table, "attrs", {}).get("notes", []),
        *preparation_notes.on_cells([*used, *roles.described], surveys),
        *roles.notes,
        *(() if gower else preparation_notes.on_features(used, scale, why, rare)),
        *preparation_notes.on_gaps(
            filled, offered - sum(lengths), "keep" if gower and missing == "fill" else missing
        ),
    ]
    last = None if classes_known or chosen or not names else names[-1]
    found = list(cautions.class_among_features(used, surveys, last))
    variances = [_variance(column, m, surveys[column.name]) for column, m in pairs]
    if not gower and not (one_scale and scale == "none"):
        found += cautions.ruling_column(used, variances, scale)
    found += cautions.extreme_rows(used, logged_moments, variances)
    return Prepared(
        table=table,
        parts=parts,
        keep=keep,
        rows=rows,
        lengths=lengths,
        columns=used,
        describing=[_by_level(column, surveys[column.name]) for column in roles.described],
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
    table: Any, chosen: list[Hashable], ignored: list[Hashable], reserved: Mapping[Hashable, str]
) -> dict[Hashable, str]:
    """The columns that are no features whatever they hold, with the reasons."""
    unused: dict[Hashable, str]
    if chosen:
        wanted = set(chosen)
        unused = {name: "not among --columns" for name in table.columns if name not in wanted}
    else:
        unused = dict.fromkeys(earlier_output(table.columns), "added by an earlier --output")
    return unused | dict.fromkeys(ignored, "ignored on request") | dict(reserved)


def _require_features(used: list[Column], unused: Mapping[Hashable, str]) -> None:
    if not used:
        reasons = listed((f"{str(name)!r} ({reason})" for name, reason in unused.items()), 8)
        raise InputError(
            f"No column is left to measure distances with. Skipped: {reasons or 'none'}. "
            "Name the columns to use with --columns."
        )


def _require_rows(used: list[Column], moments: list[Moments], kept: int, rows: int) -> None:
    if kept < 2:
        raise InputError(
            f"Only {kept} of {rows:,} rows can take part: the others have missing cells or labels. "
            "Use --missing fill, or leave out the emptiest columns with --ignore."
        )
    for column, found in zip(used, moments, strict=True):
        if not found.count:
            raise InputError(
                f"Column {str(column.name)!r} is empty in the rows that take part. "
                "Leave it out with --ignore."
            )


def _missing_error(gappy: list[Column], gaps: Mapping[Hashable, int]) -> InputError:
    where = listed(f"{str(column.name)!r} ({gaps[column.name]:,})" for column in gappy)
    return InputError(
        f"Cells are missing in {where}. Use --missing fill to fill them, or --missing drop to "
        "leave out their rows."
    )


def _all_rows(_: pd.DataFrame) -> Keep:
    return ALL


def _measure(parts: Blocks, keep: Blocks, columns: list[Column]) -> tuple[list[Moments], list[int]]:
    """Each column's moments over the rows kept, and how many those are in each block."""
    found = parts.collect(_measure_block, keep, columns)
    by_column = zip(*(moments for moments, _ in found), strict=True)
    return [Moments.merged(blocks) for blocks in by_column], [kept for _, kept in found]


def _measure_block(
    part: pd.DataFrame, keep: Keep, columns: list[Column]
) -> tuple[list[Moments], int]:
    moments = [Moments.of(column.read_logged(part, keep)) for column in columns]
    return moments, count_kept(part, keep)


def _take_logs(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    asked: list[Hashable],
    auto: bool,
) -> tuple[list[Column], list[Moments]]:
    """The columns with logs where they are asked for or help, and their moments then."""
    state = {column.name: (column, found) for column, found in zip(used, moments, strict=True)}
    for name in asked:
        if name not in state:
            raise InputError(
                f"--log names {str(name)!r}, which is not a feature. Add it to --columns, "
                "or leave it out of --log."
            )
    skewed = [column.name for column in scaling.skewed_amounts(used, moments)] if auto else []
    if names := list(dict.fromkeys(asked + skewed)):
        before = [state[name][1] for name in names]
        tried = scaling.with_logs(parts, keep, [state[name][0] for name in names], before)
        after, _ = _measure(parts, keep, tried)
        for column, raw, logged in zip(tried, before, after, strict=True):
            if column.name in asked or scaling.logs_help(raw, logged):
                state[column.name] = column, logged
    return [column for column, _ in state.values()], [found for _, found in state.values()]


def _on_one_scale(used: list[Column], moments: list[Moments], auto: bool) -> bool:
    logged = any(column.log_offset is not None for column in used)
    return not (auto and logged) and scaling.share_a_scale(used, moments)


def _resolve_scale(scale: str, one_scale: bool, *, as_given: bool, gower: bool) -> tuple[str, str]:
    """The scaling to apply, and the end of the sentence that says why."""
    if scale != "auto":
        return scale, ", as asked"
    if one_scale:
        return "none", ", since the columns share one scale; --scale standard standardises them"
    if as_given and not gower:
        return "none", ", since the space that the labels came from is unknown; --scale sets it"
    return "standard", ", since the columns differ in units; --scale none leaves them alone"


def _fill_and_scale(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    surveys: Mapping[Hashable, Survey],
    scale: str,
    filled: Mapping[str, int],
    auto: bool,
) -> list[Column]:
    # In memory every median is cheap, and ready for the gaps of new rows.
    every = scale == "robust" or not parts.distributed
    ranked = {
        column: found.count
        for column, found in zip(used, moments, strict=True)
        if column.kind != "category" and (every or str(column.name) in filled)
    }
    shares = (0.25, 0.5, 0.75) if scale == "robust" else (0.5,)
    found = quantiles(parts, keep, list(ranked), list(ranked.values()), shares)
    marks = dict(zip(ranked, found, strict=True))
    finished = []
    for column, summary in zip(used, moments, strict=True):
        quartiles = marks.get(column, [summary.mean])
        if column.kind == "category":
            fill = float(np.argmax(_level_counts(surveys[column.name])))
        else:
            fill = quartiles[len(quartiles) // 2]
        finished.append(
            scaling.scaled(replace(column, fill=fill), summary, scale, quartiles, auto=auto)
        )
    return finished


def _by_level(column: Column, found: Survey) -> Column:
    """Codes that only describe are shown as shares of each, since their mean may mean nothing."""
    return Column(column.name, "category", column.levels or tuple(count_levels(found.counts or {})))


def _level_counts(found: Survey) -> list[int]:
    return list(count_levels(found.counts or {}).values())


def _variance(column: Column, moments: Moments, found: Survey) -> float:
    """The column's part in the total variance of the features."""
    if column.kind == "category":
        return 1 - sum((count / found.present) ** 2 for count in _level_counts(found))
    spread = moments.sd / column.spread
    return spread * spread
