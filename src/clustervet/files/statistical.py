"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from clustervet.errors import InputError
from clustervet.files.cells import cell_text
from clustervet.files.column_types import text_array, whole_if_possible
from clustervet.files.limits import check_shape
from clustervet.files.loaded import Loaded, load_frame
from clustervet.files.source import Source
from clustervet.wording import listed, option

SIGNATURE_BYTES = 80
_XPORT_RECORD = 80
# How each format starts, with its program and pyreadstat's reader.
_FORMATS = {
    rb"\$FL[23]@": ("SPSS", "read_sav"),
    rb".{40}ASCII SPSS PORT FILE": ("SPSS", "read_por"),
    rb"<stata_dta>|[h-s][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}
_NO_ANSWER = re.compile(
    r"\W*(?:(?:don.?t|do not) know|dk|refus(?:ed|al)|no (?:answer|response)|missing|n/?a|iap"
    r"|not (?:applicable|answered|asked|ascertained)|inapplicable|prefer not to (?:say|answer)"
    r"|weiß nicht|keine angabe|ne sait pas|no sabe|no contesta"
    r"|нет ответа|не знаю|затрудняюсь ответить|отказ от ответа|不知道|拒绝回答|不适用"
    r"|無回答|わからない)(?:\s*[/,(].*|\W*)",
    re.IGNORECASE,
)
# This many columns with the same labels are questions on one scale.
_BATTERY = 3

Labels = Mapping[Any, str]


def statistical_format(start: bytes) -> tuple[str, str] | None:
    return next((kind for mark, kind in _FORMATS.items() if re.match(mark, start, re.DOTALL)), None)


def load_statistical(source: Source, program: str, reader: str, encoding: str | None) -> Loaded:
    import pyreadstat

    def read(**options: object) -> tuple[pd.DataFrame, Any]:
        with source.open() as stream:
            return getattr(pyreadstat, reader)(stream, **options)  # type: ignore[no-any-return]

    coded = {"encoding": encoding} if encoding and reader != "read_por" else {}
    catalog = _catalog(source) if program == "SAS" else None
    try:
        if reader == "read_xport" and source.size % _XPORT_RECORD:
            raise ValueError("it ends within a record")  # The format does not count its rows.
        _, about = read(metadataonly=True, **coded)
        check_shape(source.name, about.number_rows or 0, about.number_columns)
        frame, about = read(dates_as_pandas_datetime=True, **coded)
        labels = about.variable_value_labels
        if catalog:
            formats = pyreadstat.read_sas7bcat(str(catalog), **coded)[1].value_labels
            named = {name.upper().rstrip("."): own for name, own in formats.items()}
            used = about.variable_to_label.items()
            labels = {column: named.get(name.upper().rstrip("."), {}) for column, name in used}
    except InputError:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{source.name} cannot be read as {program} data ({error}). Save it again, or name "
            f"its {option('encoding')}."
        ) from None
    notes = [
        f"Read as {program} data" + (f", with the labels in {catalog.name}." if catalog else ".")
    ]
    table = _labelled(frame, labels, about.variable_measure, notes)
    return load_frame(table).noting(*notes)


def _catalog(source: Source) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    path = source.plain_path
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")] if path else []
    return next(filter(Path.is_file, beside), None)


def _labelled(
    frame: pd.DataFrame, labels: Mapping[str, Labels], measures: Mapping[str, str], notes: list[str]
) -> pd.DataFrame:
    """A column whose values all have labels becomes a category. Other labels only mark points."""
    sharing = Counter(map(_answers, labels.values()))
    columns, unanswered = {}, set()
    for name, column in frame.items():
        own = {code: cell_text(label) for code, label in labels.get(name, {}).items()}
        declined = [code for code, label in own.items() if _NO_ANSWER.fullmatch(label)]
        if declined and (blanked := column.isin(declined)).any():
            unanswered |= {own[code] for code in column[blanked].unique()}
            column = column.mask(blanked)
        if column.dtype.kind == "O":
            column = _from_objects(column)
        codes = sorted(column.dropna().unique()) if own else []
        if len(codes) and all(code in own for code in codes):
            levels = list(dict.fromkeys(own[code] for code in codes))
            banded = sum(bool(re.search(r"\d", level)) for level in levels) > len(levels) / 2
            scaled = sharing[_answers(own)] >= _BATTERY and column.dtype.kind != "O"
            ordered = measures.get(name) in ("ordinal", "scale") or scaled or banded
            columns[name] = pd.Categorical(column.map(own), levels, ordered)
        else:
            columns[name] = (
                whole_if_possible(column.to_numpy()) if column.dtype.kind == "f" else column
            )
    if unanswered:
        notes.append(f"Values labelled {listed(map(repr, sorted(unanswered)))} count as missing.")
    return pd.DataFrame(columns)


def _answers(labels: Labels) -> frozenset[tuple[Any, str]]:
    """Questions on one scale may differ in their ways of not answering, such as Stata's .a."""
    texts = {code: cell_text(label) for code, label in labels.items() if not isinstance(code, str)}
    return frozenset(pair for pair in texts.items() if not _NO_ANSWER.fullmatch(pair[1]))


def _from_objects(column: pd.Series) -> pd.Series:
    """Whole numbers with gaps come as objects, and missing text as an empty string."""
    if pd.api.types.infer_dtype(column) in ("integer", "mixed-integer-float", "floating", "empty"):
        return column.astype(float)
    return pd.Series(text_array(cell_text(cell) or None for cell in column))
