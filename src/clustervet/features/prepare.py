"""From table to features, in one place.

Every decision rests on summaries that add up over blocks of rows, or on a fixed sample of rows,
so a table in memory and one on Dask go through the same code.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks
from clustervet.errors import InputError
from clustervet.features import calibration, cautions, logs, preparation_notes, refusals, scaling
from clustervet.features.angles import with_angles
from clustervet.features.columns import as_table, find_columns
from clustervet.features.embedding.embed import Embedding
from clustervet.features.far_cells import Measured, without_far_cells
from clustervet.features.kinds import FREE_TEXT, kinds_of
from clustervet.features.moments import Moments
from clustervet.features.orientation import genes_in_rows
from clustervet.features.prepared import Prepared
from clustervet.features.readings import CENSORED, MissingCodes, as_codes, find_readings
from clustervet.features.recipe import ALL, Column, Keep, rows_to_keep
from clustervet.features.roles import BY_WORDS, CATEGORIES, assign_roles, describing
from clustervet.features.sample import Rows, measure
from clustervet.features.survey import Survey, as_read, survey
from clustervet.features.weights import check_weights, weight_column
from clustervet.files.output_columns import earlier_output
from clustervet.types import ColumnNames, RowFrame, TableLike
from clustervet.validation import check_choice
from clustervet.wording import counted, option

MISSING = ("fill", "median", "drop", "error")


def prepare(
    table: TableLike | Embedding,
    *,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    describe: ColumnNames = None,
    weights: Hashable | None = None,
    categorical: ColumnNames = None,
    categories: str = "auto",
    scale: str = "auto",
    log: ColumnNames = None,
    missing: str = "fill",
    missing_codes: MissingCodes = "auto",
    censored: str = "auto",
    match_case: bool = False,
    reserved: Mapping[Hashable, str] | None = None,
    classes_known: bool = False,
    labelled: Blocks | None = None,
    as_given: bool = False,
    gower: bool = False,
    true_zero: bool = False,
) -> Prepared:
    """Choose, code, fill and scale the columns of a table. The options are those of `analyze`.

    The last six are for callers with more to say: `reserved` columns are no features, each for
    its reason; `labelled` masks the rows that may take part; `as_given` makes the automatic
    scaling none at all; `gower` prepares for a distance that takes mixed columns and gaps,
    and `true_zero` for one of amounts, which are not scaled unless asked.

    >>> table = pd.DataFrame({"id": [1, 2, 3, 4], "kg": [50, 60, 80, 90], "m": [1.6, 1.7, 2, None]})
    >>> data = prepare(table)
    >>> data.used, data.skipped, data.scale, data.filled
    (['kg', 'm'], {'id': 'identifier'}, 'standard', {'m': 1})
    """
    check_choice(categories, "categories", CATEGORIES)
    check_choice(scale, "scale", scaling.SCALES)
    check_choice(missing, "missing", MISSING)
    check_choice(censored, "censored", CENSORED)
    embedding = table if isinstance(table, Embedding) else None
    table = table.table if isinstance(table, Embedding) else as_table(table)
    codes, asked = as_codes(missing_codes), find_columns(table, describe)
    chosen, categorical = find_columns(table, columns), find_columns(table, categorical)
    ignored = find_columns(table, ignore)
    weighed = weight_column(table, weights, reserved or {})
    judged = list(reserved or ()) if as_given else None
    reserved = {**(reserved or {}), **weighed}
    asked = [name for name in asked if name not in weighed]
    if embedding is not None:
        chosen = [*embedding.origin.coordinates]
    unused = _set_aside(table, chosen, ignored, reserved, embedding is not None)
    beside = dict.fromkeys(asked)
    if embedding is not None and not embedding.of_cells:
        free_to = set(unused) - {*ignored, *reserved, *earlier_output(table.columns)}
        beside |= dict.fromkeys(name for name in table.columns if name in free_to)
    unread = [name for name in unused if name not in reserved and name not in beside]

    (parts,) = as_blocks(table=table)
    names = [name for name in table.columns if name not in unused or name in beside]
    everyone = parts.map(_all_rows)
    keep = given = labelled or everyone
    surveys, lengths, offered = survey(parts, names, categorical, given)
    if match_case:
        surveys = {name: replace(found, match_case=True) for name, found in surveys.items()}
    whole, rows = Rows(parts, everyone, lengths), sum(lengths)
    if rows < 2:
        raise InputError(f"The table has {counted(rows, 'row')}: too few to cluster.")
    plain = {*categorical, *(chosen if embedding else ())}
    free = {name: found for name, found in surveys.items() if name not in plain}
    readings = find_readings(whole, free, codes, censored)
    surveys = as_read(parts, surveys, readings)
    kinds = kinds_of(surveys, rows, categorical)
    roles = assign_roles(
        whole,
        {name: kind for name, kind in kinds.items() if name not in beside},
        surveys,
        readings,
        chosen=bool(chosen),
        categorical=categorical,
        categories="use" if gower and categories == "auto" else categories,
        judged=judged,
    )
    aside = describing({name: kinds[name] for name in beside}, surveys, readings, asked)
    unused |= roles.skipped | aside.skipped | reserved
    described = [*roles.described, *aside.described]
    refusals.require_features(roles.used, unused)
    refusals.require_room(roles.used, max(lengths))
    logged = find_columns(table, log)
    used = roles.used if as_given or embedding else with_angles(whole, roles.used, surveys, logged)

    gaps = {name: rows - found.present for name, found in surveys.items()}
    gaps |= {c.name: rows - surveys[c.name].moments.count for c in used if not c.levels}
    gappy = [column for column in used if gaps[column.name]]
    # Gower's distance needs a filled column in common between any two rows.
    most_gaps = (len(used) - gower) // 2 if missing in ("fill", "median") else 0
    if gappy:
        keep = parts.map(rows_to_keep, given, gappy, most_gaps)
    moments = [surveys[column.name].moments for column in used]
    if gappy or offered < rows or any(column.levels or column.period for column in used):
        moments, lengths = measure(parts, keep, used)
    if missing == "error" and sum(lengths) < offered:
        raise refusals.missing_error(gappy, gaps)
    refusals.require_rows(used, moments, sum(lengths), rows)
    filled = {str(c.name): sum(lengths) - m.count for c, m in zip(used, moments, strict=True)}
    filled = {name: count for name, count in filled.items() if count}

    kept = Rows(parts, keep, lengths)
    auto = scale == "auto" and not (as_given or gower or embedding or true_zero)
    bodies = without_far_cells(kept, used, moments) if auto else moments
    measured = logs.take_logs(kept, list(map(Measured, used, moments, bodies)), logged, auto)
    one_scale = embedding is not None or true_zero or _on_one_scale(measured, auto)
    scale, why = _resolve_scale(
        scale, one_scale, unknown=as_given and not gower, true_zero=true_zero
    )
    by_row = missing == "fill"
    used = calibration.fill_and_scale(
        kept, measured, surveys, scale, () if by_row else filled, auto
    )
    measured = [each._replace(column=column) for each, column in zip(measured, used, strict=True)]

    as_is = embedding is not None and scale == "none"
    notes = [
        *([] if parts.distributed else preparation_notes.on_file(table.attrs, unread)),
        *(embedding.notes if embedding else ()),
        *preparation_notes.on_cells([*used, *described], surveys),
        *preparation_notes.on_readings(surveys, readings, kinds),
        *roles.notes,
        *preparation_notes.on_angles(used),
        *(
            ()
            if gower or as_is
            else preparation_notes.on_features(measured, moments, scale, why, auto)
        ),
        *preparation_notes.on_gaps(
            filled, offered - sum(lengths), "keep" if gower and missing != "drop" else missing
        ),
        *preparation_notes.on_unlabelled(rows - offered if as_given else 0),
        *(check_weights(parts, keep, name) for name in weighed),
    ]
    alike = gower or (one_scale and scale == "none")
    found = list(
        cautions.on_features(
            kept, measured, surveys, scale, alike=alike, coded=codes is None, logged=logged
        )
    )
    if not classes_known and not chosen:
        others = [name for name in names if name not in beside]
        found[:0] = cautions.class_among_features(used, surveys, others)
    if not (as_given or classes_known or parts.distributed or embedding):
        found[:0] = genes_in_rows(table, used, unused)
    if not gower:
        found += cautions.many_filled(filled, sum(lengths), len(used), ignored)
    profiled = _for_profiles(used, moments, described, surveys)
    return Prepared(
        table=table,
        parts=parts,
        keep=keep,
        rows=rows,
        lengths=lengths,
        columns=used,
        describing=described,
        # An embedding's coordinates mean nothing by themselves.
        profiled=profiled[len(used) :] if embedding else profiled,
        unused={name: unused[name] for name in table.columns if name in unused},
        kinds={name: kind.name for name, kind in kinds.items()},
        gaps=gaps,
        moments=moments,
        logged_moments=[each.whole for each in measured],
        scale="none" if gower else scale,
        one_scale=one_scale,
        most_gaps=most_gaps,
        filled={} if gower else filled,
        notes=notes,
        cautions=found,
        fills_by_row=by_row,
        embedding=embedding,
        markers=(embedding.markers,) if embedding and embedding.markers else (),
        texts={
            name: why == BY_WORDS for name, why in unused.items() if why in (BY_WORDS, FREE_TEXT)
        },
        entangled=_entangled(described, asked, roles.repeats, as_given),
        signed=frozenset(name for name, found in surveys.items() if found.moments.low < 0),
        weights=next(iter(weighed), None),
    )


def _entangled(
    described: list[Column], asked: list[Hashable], repeats: Mapping[Hashable, str], as_given: bool
) -> dict[Hashable, str]:
    """Given labels may have been made from any column that the user has not said they were not."""
    unknown = [column.name for column in described if as_given and column.name not in asked]
    restating = {
        name: why.replace("computed", "is computed", 1) if why.startswith("computed") else why
        for name, why in repeats.items()
    }
    return dict.fromkeys(unknown, "may have helped to make the labels") | restating


def _set_aside(
    table: RowFrame,
    chosen: list[Hashable],
    ignored: list[Hashable],
    reserved: Mapping[Hashable, str],
    embedded: bool,
) -> dict[Hashable, str]:
    """The columns that are no features whatever they hold, with the reasons."""
    unused: dict[Hashable, str]
    if chosen:
        wanted, reason = set(chosen), f"not among {option('describe' if embedded else 'columns')}"
        unused = {name: reason for name in table.columns if name not in wanted}
    else:
        unused = dict.fromkeys(earlier_output(table.columns), "added by an earlier run")
    return unused | dict.fromkeys(ignored, "ignored on request") | dict(reserved)


def _all_rows(_: pd.DataFrame) -> Keep:
    return ALL


def _on_one_scale(measured: list[Measured], auto: bool) -> bool:
    used, bodies = [each.column for each in measured], [each.body for each in measured]
    logged = [column.log_offset is not None for column in used]
    if auto and any(logged):
        return all(logged) and scaling.is_panel(used) and scaling.logs_share_a_scale(used, bodies)
    return scaling.share_a_scale(used, bodies)


def _resolve_scale(
    scale: str, one_scale: bool, *, unknown: bool, true_zero: bool
) -> tuple[str, str]:
    """The scaling to apply, and the end of the sentence that says why."""
    if scale != "auto":
        return scale, ", as asked"
    if true_zero:
        return "none", ", since to this distance 0 means none"
    if one_scale:
        return (
            "none",
            ", since the columns share one scale. To standardise them, use "
            + option("scale", "standard"),
        )
    if unknown:
        return (
            "none",
            ", since it is not known how they were scaled to make the labels. To say how, use "
            + option("scale"),
        )
    return (
        "standard",
        ", since the columns differ in units. To leave them as they are, use "
        + option("scale", "none"),
    )


def _for_profiles(
    used: list[Column],
    moments: list[Moments],
    described: list[Column],
    surveys: Mapping[Hashable, Survey],
) -> list[Column]:
    """Flags, and codes that only describe, are shown by level: their means would say little."""

    def profiled(column: Column, found: Moments, by_level: bool) -> Column:
        if by_level or column.levels:
            levels = column.levels or tuple(surveys[column.name].levels)
            kind = "category" if column.kind == "category" else "ordinal"
            return Column(column.name, kind, levels, reading=column.reading)
        return replace(column, log_offset=None, center=found.mean, spread=found.sd or 1.0)

    return [
        *(profiled(c, found, c.is_flag) for c, found in zip(used, moments, strict=True)),
        *(profiled(c, surveys[c.name].moments, c.kind != "measurement") for c in described),
    ]
