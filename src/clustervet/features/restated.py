"""Columns that only restate others: copies, bins, coarser categories, sums, products and ratios.

They would count twice, and lay the rows on lines and sheets that pass for groups.
"""

from collections.abc import Hashable, Iterator
from itertools import combinations, permutations

import numpy as np

from clustervet.features.association import crosstab
from clustervet.features.kinds import HANDFUL, MOST_LEVELS
from clustervet.features.names import is_result_name
from clustervet.features.recipe import Column
from clustervet.types import Array, Floats
from clustervet.wording import listed

MOST_COLUMNS = 100
_FEWEST_ROWS = 24
# The share of rows that may break a rule, since cells get mistyped.
_EXCEPTIONS = 0.02
# Rounding leaves less than this share of a copy's variance among rows with one original value.
_TIED = 0.05
_GLANCE = 300
# Among more numbers than this, the sheet of a formula is lost in the other directions, and ratios
# are mostly made on purpose, to tell shapes apart.
_MOST_TERMS = 15
_MOST_FACTORS = 8
# In a product, a rate such as 0.2 or 20% may be a factor itself, or be taken off or added on.
_RATE_SIGNS = {"product": 0, "discount": -1, "surcharge": 1}
# A formula holds if it misses by no more than rounding explains, with this much room in variance…
_ROUNDING_ROOM = 2.0
# …where rounding counts as at least and at most these shares of a standard deviation: whole
# numbers are mostly exact, and ratings that merely agree must not pass for a formula.
_ROUNDING = 1e-5, 0.03
# Terms with less than this share of the largest weight are no part of a formula.
_NEGLIGIBLE = 0.02
# Nor can one with less than this share be its result.
_RESULT = 0.25


def restated(columns: list[Column], sample: Floats, *, panel: bool) -> dict[Hashable, str]:
    """The columns to leave out, each with what it restates. In a `panel`, only copies are."""
    if len(sample) < _FEWEST_ROWS:
        return {}
    names = [repr(str(column.name)) for column in columns]
    distinct = [len(np.unique(values[~np.isnan(values)])) for values in sample.T]
    reasons: dict[int, str] = {}
    for finer, coarser in _pairs(columns, sample, distinct, panel):
        if finer not in reasons and coarser not in reasons:
            reasons[coarser] = f"restates {names[finer]}"
    numeric = [
        place
        for place, column in enumerate(columns)
        if not panel and not column.levels and distinct[place] > 1 and place not in reasons
    ]
    if len(numeric) > _MOST_FACTORS:
        numeric = [place for place in numeric if distinct[place] > 2]
    totals = [is_result_name(column.name) for column in columns]
    for result, sources in formulas(sample, numeric, totals):
        reasons[result] = f"computed from {listed(names[place] for place in sources)}"
    return {columns[place].name: reason for place, reason in reasons.items()}


def _pairs(
    columns: list[Column], sample: Floats, distinct: list[int], panel: bool
) -> Iterator[tuple[int, int]]:
    """Pairs of which the first tells the second. Of two that are as fine, the earlier is first."""
    ordered = _may_be_monotone(sample[:: len(sample) // _GLANCE + 1])
    pairs = permutations(np.argsort(np.negative(distinct), kind="stable").tolist(), 2)
    for first, second in pairs:
        fine, coarse = distinct[first], distinct[second]
        if coarse < 2 or (panel and coarse <= HANDFUL):
            continue
        if (coarse >= 0.9 * fine and second < first and fine > MOST_LEVELS) or coarse > fine / 0.9:
            continue
        x, y = sample[:, first], sample[:, second]
        # Codes match levels one to one, but so does any fact about a subject that rows repeat.
        coded = coarse == fine and bool(columns[second].steps)
        few = columns[second].kind != "measurement" or coded
        if few and coarse <= fine <= min(MOST_LEVELS, len(sample) / 3):
            tells = is_nested(x, y)
        elif columns[first].levels or fine <= HANDFUL:
            tells = False
        elif columns[second].kind == "category":
            tells = is_banded(x, y)
        else:
            tells = ordered[first, second] and is_monotone(x, y)
        # A flag that is seldom set may be at the end of any column by chance.
        if tells and _unusual(y[~np.isnan(x + y)]) >= _FEWEST_ROWS / 4:
            yield first, second


def _unusual(values: Floats) -> int:
    return len(values) - int(np.unique(values, return_counts=True)[1].max())


def is_nested(x: Floats, y: Floats) -> bool:
    table = crosstab(x, y)
    # A value that occurs once is bound to go with one level.
    table = table[table.sum(axis=1) > 1]
    unusual = table.sum() - table.sum(axis=0).max(initial=0)
    wrong = table.sum() - table.max(axis=1).sum()
    return bool(unusual >= _FEWEST_ROWS / 2 and wrong <= _EXCEPTIONS * unusual)


def _steps(x: Floats, y: Floats) -> Floats:
    """How `y` changes from each row to the next in the order of `x`."""
    both = ~np.isnan(x + y)
    return np.diff(y[both][np.lexsort((y[both], x[both]))])


def is_banded(x: Floats, y: Floats) -> bool:
    """Is each level of `y` one stretch of `x`? On a circle, such as north, one level is two."""
    steps, levels = _steps(x, y), len(np.unique(y[~np.isnan(x + y)]))
    return len(steps) >= max(_FEWEST_ROWS, 3 * levels) and 1 < int((steps != 0).sum()) <= levels


def is_monotone(x: Floats, y: Floats) -> bool:
    """True of any change of unit, of logs, ranks and bins, however they were rounded."""
    both = ~np.isnan(x + y)
    _, ties, sizes = np.unique(x[both], return_inverse=True, return_counts=True)
    if (
        len(sizes) < 2
        or (y[both] - (np.bincount(ties, y[both]) / sizes)[ties]).var() > _TIED * y[both].var()
    ):
        return False
    for steps in (_steps(x, y), _steps(x, -y)):
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if len(steps) >= _FEWEST_ROWS and rises and falls <= _EXCEPTIONS * rises:
            return True
    return False


def _may_be_monotone(sample: Floats) -> Array:
    """A quick look at all pairs of columns, which spares most of them a sort."""
    likely = []
    for x in sample.T:
        order = np.argsort(x)
        steps = np.diff(sample[order], axis=0)[np.diff(x[order]) > 0]
        rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        likely.append(np.minimum(rises, falls) <= 0.1 * np.maximum(rises, falls))
    return np.array(likely)


def formulas(
    sample: Floats, places: list[int], totals: list[bool]
) -> Iterator[tuple[int, list[int]]]:
    """Each computed column with its sources: by sums, by products and powers, then by both."""
    places = list(places) if len(places) <= _MOST_TERMS else []
    rounding = {place: _rounding(sample[:, place]) for place in places}
    for form in ("sum", *_RATE_SIGNS, "both"):
        while len(places) > 2 and (form != "both" or len(places) <= _MOST_FACTORS):
            terms, values, errors = _terms(form, sample, {p: rounding[p] for p in places})
            weights = _relation(values, errors)
            involved = [term for term, weight in zip(terms, weights, strict=True) if weight]
            factors = {place for term in involved if len(term) > 1 for place in term}
            own = {t[0]: abs(w) for t, w in zip(terms, weights, strict=True) if w and len(t) == 1}
            results = [p for p in own if p not in factors and own[p] > _RESULT * abs(weights).max()]
            if not results or len(involved) < 2:
                break
            # The result varies most, so leaving it out leaves the least related columns.
            result = max(results, key=lambda p: (totals[p], own[p] > 0.9 * max(own.values()), p))
            places.remove(result)
            # Shares that add up to a whole are equals: none was computed from the others.
            if form != "sum" or weights.min() < 0 < weights.max():
                yield result, sorted((factors | set(own)) - {result})


def _rounding(values: Floats) -> float:
    """The standard deviation of the error from rounding to the decimals that the values have."""
    values = values[~np.isnan(values)]
    for decimals in range(8):
        rounded = values.round(decimals)
        if rounded.any() and np.abs(rounded - values).max() < 10.0 ** -(decimals + 4):
            return float(10.0**-decimals / 12**0.5)
    return 0.0


def _terms(
    form: str, sample: Floats, rounding: dict[int, float]
) -> tuple[list[tuple[int, ...]], Floats, Floats]:
    """What a formula of this form adds up: the columns of each term, its values, their errors."""
    terms: list[tuple[int, ...]] = [(place,) for place in rounding]
    values = sample[:, list(rounding)]
    errors = np.broadcast_to(list(rounding.values()), values.shape)
    if form in _RATE_SIGNS:
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        rates = (form != "product") & (low >= 0) & ((high < 1) | ((low == 0) & (high < 100)))
        sizes = np.where(rates, np.where(high < 1, 1, 100) + _RATE_SIGNS[form] * values, values)
        sizes = np.where(sizes == 0, np.nan, np.abs(sizes))
        return terms, np.log(sizes), errors / sizes
    # Centred, a product is no near copy of a factor. In units of the largest, it cannot overflow.
    values = values - np.nanmean(values, axis=0)
    largest = np.nanmax(np.abs(values), axis=0)
    values, errors = values / largest, errors / largest
    if form == "both":
        a, b = np.array(list(combinations(range(len(terms)), 2))).T
        terms += list(combinations(rounding, 2))
        products = np.hypot(errors[:, a] * values[:, b], errors[:, b] * values[:, a])
        values, errors = np.c_[values, values[:, a] * values[:, b]], np.c_[errors, products]
    return terms, values, errors


def _relation(values: Floats, errors: Floats) -> Floats:
    """Weights under which the standardised terms cancel to within rounding, or zeros."""
    weights, known = np.zeros(values.shape[1]), ~np.isnan(values)
    # The emptiest terms go until enough rows are complete.
    terms = np.argsort(-known.sum(axis=0), kind="stable")
    complete = np.logical_and.accumulate(known[:, terms], axis=1).sum(axis=0)
    terms = terms[complete >= _FEWEST_ROWS + 2 * np.arange(len(terms))]
    rows = known[:, terms].all(axis=1)
    terms = terms[np.ptp(values[rows][:, terms], axis=0) > 0]
    if len(terms) < 2:
        return weights
    values, errors = values[rows][:, terms], errors[rows][:, terms]
    usual = _usual_rows(values)
    values, errors = values[usual], errors[usual]
    varied = np.ptp(values, axis=0) > 0
    terms, values, errors = terms[varied], values[:, varied], errors[:, varied]
    if len(terms) < 2:
        return weights
    spread = values.std(axis=0)
    noise = np.clip(np.sqrt((errors**2).mean(axis=0)) / spread, *_ROUNDING)
    scores = (values - values.mean(axis=0)) / (spread * noise)
    misses, axes = np.linalg.eigh(scores.T @ scores / (len(scores) - len(terms)))
    # Where several formulas hold, take the one that is free of all the others' last terms.
    holding = axes[:, misses <= _ROUNDING_ROOM] / noise[:, None]
    if not holding.size:
        return weights
    while holding.shape[1] > 1:
        sizes = np.abs(holding).max(axis=1)
        last = np.flatnonzero(sizes > 0.2 * sizes.max())[-1]
        holding = holding @ np.linalg.svd(holding[last][None])[2][1:].T
    found = holding[:, 0]
    weights[terms] = found * (np.abs(found) > _NEGLIGIBLE * np.abs(found).max())
    return weights


def _usual_rows(values: Floats) -> Array:
    """All but the rows of most leverage, among which are any that break a formula."""
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    leverage = ((scores @ axes) ** 2 / (np.abs(variances) + _ROUNDING[0] ** 2)).sum(axis=1)
    return np.sort(np.argsort(leverage)[: int(len(values) * (1 - _EXCEPTIONS))])
