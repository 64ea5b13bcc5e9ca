"""Tables as people have them, for `analyze`. Each kind is drawn with groups and without.

A kind is a function of a generator and the number of groups, which is 1 for none. It returns a
DataFrame and the true labels, and sometimes options for `analyze`. Its rows are not shuffled.
"""

import numpy as np
import pandas as pd
from families import FAMILIES, UNTIDY, rotation
from groups import centers
from no_groups import factors

WORDS = [
    "height", "mass", "speed", "glucose", "pressure", "moisture", "salinity", "width", "volume",
    "density", "acidity", "voltage", "torque", "hardness", "albumin", "sodium", "depth", "yield",
]  # fmt: skip


def untidy(make):
    FAMILIES[f"{make.__name__} (groups)"] = UNTIDY[0], lambda rng: make(rng, rng.integers(2, 6))
    FAMILIES[f"{make.__name__} (none)"] = UNTIDY[1], lambda rng: make(rng, 1)
    return make


def classes(rng, k, n):
    shares = rng.uniform(1, 2, k)
    sizes = np.ceil(n * shares / shares.sum()).astype(int)
    return rng.permutation(np.repeat(np.arange(k), sizes))[:n]


def bells(rng, k, n=None, d=None, apart=(8, 12)):
    """Groups of unit spread that differ in all the columns, or one bell, perhaps correlated."""
    n, d = n or rng.choice([200, 400, 800, 1500]), d or rng.integers(3, 9)
    y = classes(rng, k, n)
    if k == 1:
        return factors(rng, n, d) if rng.random() < 0.5 else rng.normal(size=(n, d)), y
    middles = centers(rng, k, d, rng.uniform(*apart))
    return (middles - middles.mean(axis=0))[y] + rng.normal(size=(n, d)), y


def measured(rng, X):
    """Positive measurements with names, in units of their own."""
    d = X.shape[1]
    cells = (X - X.min(axis=0) + rng.uniform(5, 30, d)).round(3) * 10.0 ** rng.integers(-1, 3, d)
    return pd.DataFrame(cells, columns=rng.choice(WORDS, d, replace=False))


def plain(rng, k, **shape):
    X, y = bells(rng, k, **shape)
    return measured(rng, X), y


def some(rng, table, most):
    return rng.choice(table.columns, rng.integers(1, most + 1), replace=False)


def shuffled(rng, table, y):
    order = rng.permutation(len(y))
    return table.iloc[order].reset_index(drop=True), y[order]


def answers(rng, y, d, levels, loyalty):
    """Each class has a usual answer to each question. With one class, answers are unrelated."""
    k = y.max() + 1
    if k == 1:
        shares = rng.dirichlet(np.full(levels, 4), d)
        return np.column_stack([rng.choice(levels, len(y), p=p) for p in shares])
    while True:
        usual = rng.integers(levels, size=(k, d))
        if (usual[:, None] != usual).mean(axis=2)[np.triu_indices(k, 1)].min() >= 0.45:
            break
    other = (usual[y] + rng.integers(1, levels, (len(y), d))) % levels
    return np.where(rng.random(other.shape) < loyalty, usual[y], other)


# Cells that are not measurements


def with_gaps(rng, k):
    return plain(rng, k, n=rng.choice([300, 600, 1500]), d=rng.integers(5, 13), apart=(10, 14))


@untidy
def missing_cells(rng, k):
    table, y = with_gaps(rng, k)
    return table.mask(rng.random(table.shape) < rng.uniform(0.1, 0.4)), y


@untidy
def missing_under_gower(rng, k):
    table, y = plain(rng, k, n=rng.choice([300, 600]), d=rng.integers(5, 10), apart=(10, 14))
    return table.mask(rng.random(table.shape) < rng.uniform(0.1, 0.3)), y, {"metric": "gower"}


@untidy
def missing_in_blocks(rng, k):
    table, y = with_gaps(rng, k)
    for block in np.array_split(table.columns, 3)[rng.integers(2) :]:
        table.loc[rng.random(len(y)) < rng.uniform(0.15, 0.4), block] = np.nan
    return table, y


@untidy
def missing_by_group(rng, k):
    """One group, or the rows that are high in one column, mostly lack some other columns."""
    table, y = with_gaps(rng, k)
    first = table.iloc[:, 0]
    prone = y == 0 if k > 1 else first > first.quantile(0.65)
    for name in some(rng, table.iloc[:, 1:], 2):
        table.loc[prone & (rng.random(len(y)) < rng.uniform(0.6, 1.1)), name] = np.nan
    return table.mask(rng.random(table.shape) < 0.03), y


@untidy
def missing_codes(rng, k):
    X, y = bells(rng, k, d=rng.integers(4, 9), apart=(10, 14))
    table = measured(rng, X)
    for name in some(rng, table, 3):
        table[name] = (50 + 10 * (table[name] - table[name].mean()) / table[name].std()).round(1)
        codes = [[998], [999], [-999], [-99], [9999], [998, 999]][rng.integers(6)]
        coded = rng.random(len(y)) < rng.uniform(0.03, 0.2)
        table.loc[coded, name] = rng.choice(codes, coded.sum())
    return table, y


@untidy
def below_a_limit(rng, k):
    """Concentrations. The lowest group, or the lowest tail, is written as "<limit"."""
    n, k = rng.choice([150, 300, 600]), min(k, 3)
    table, y = plain(rng, 1, n=n, d=2)[0], classes(rng, k, n)
    for name in ["lead", "zinc", "copper"][: rng.integers(2, 4)]:
        amounts = np.array([2.0, 20, 40])[y] + 2 * rng.normal(size=n) * np.where(y, 1, 0.2)
        amounts = amounts if k > 1 else rng.lognormal(1.5, 0.5, n)
        limit = 4 if k > 1 else round(np.quantile(amounts, rng.uniform(0.1, 0.35)), 1)
        table[name] = np.where(amounts < limit, f"<{limit}", amounts.round(2).astype(str))
    return table, y


@untidy
def zeros(rng, k):
    """A group that is zero in every column, or zeros scattered through the columns."""
    table, y = plain(rng, max(k - 1, 1), d=rng.integers(2, 7))
    if k == 1:
        amounts = rng.lognormal(3, rng.uniform(0.4, 1), table.shape).round(2)
        table[:] = amounts * (rng.random(table.shape) > rng.uniform(0.1, 0.5))
        return table, y
    idle = rng.random(len(y)) < rng.uniform(0.15, 0.55)
    table.loc[idle] = 0.0
    return table, np.where(idle, k - 1, y)


@untidy
def zeros_for_not_measured(rng, k):
    table, y = with_gaps(rng, k)
    for name in rng.choice(table.columns, rng.integers(2, 5), replace=False):
        table[name] += 3 * table[name].std()
        table.loc[rng.random(len(y)) < rng.uniform(0.03, 0.3), name] = 0
    return table, y


@untidy
def dropouts_among_intensities(rng, k):
    n, d = rng.choice([50, 120]), rng.choice([60, 250])
    y = classes(rng, min(k, 3), n)
    logs = rng.uniform(10, 20, d) + rng.normal(0, rng.uniform(0.2, 0.5), (n, d))
    logs[:, : d // 3] += rng.normal(0, 1.2, (k, d // 3))[y]
    cells = np.exp(logs).round() * (rng.random((n, d)) > rng.uniform(0.05, 0.25))
    return pd.DataFrame(cells).add_prefix("peptide "), y


@untidy
def facts_that_few_rows_have(rng, k):
    """A year and a size, each 0 where it does not apply."""
    table, y = with_gaps(rng, k)
    repaired, annexed = rng.random((2, len(y))) < rng.uniform(0.08, 0.18, (2, 1))
    table["repaired"] = repaired * rng.integers(1975, 2024, len(y))
    table["annex"] = annexed * rng.normal(40, 6, len(y)).round(1)
    return table, y


@untidy
def amounts_with_a_floor(rng, k):
    """One trait drives several amounts, and below some level of it they are nothing."""
    table, y = with_gaps(rng, k)
    trait = rng.normal(size=(len(y), 1)) + rng.normal(0, rng.uniform(0.15, 0.6), (len(y), 3))
    amounts = np.maximum(np.exp(trait) - rng.uniform(0.5, 1.2), 0).round(4)
    table[["fees", "tips", "fines"]] = amounts
    return table if k > 1 else table.iloc[:, -3:], y


@untidy
def another_unit(rng, k):
    table, y = with_gaps(rng, k)
    name = rng.choice(table.columns)
    table[name] += 3 * table[name].std()
    rows = rng.choice(len(y), int(len(y) * rng.uniform(0.02, 0.045)), replace=False)
    table.loc[rows, name] *= rng.choice([0.001, 0.01, 0.1, 10, 1000])
    return table, y


# Far rows


@untidy
def typos(rng, k):
    table, y = plain(rng, k)
    for row in rng.choice(len(y), rng.integers(1, 4), replace=False):
        table.iloc[row, rng.integers(table.shape[1])] *= rng.choice([10, 100, 1000])
        y[row] = -1
    return table, y


@untidy
def far_rows(rng, k):
    """A small, tight, far set in a long table is a group. As many scattered far rows are not."""
    X, y = bells(rng, max(k - 1, 1), n=rng.choice([3000, 20_000, 50_000]), d=rng.integers(2, 6))
    far = rng.normal(size=(rng.integers(15, 40), X.shape[1]))
    if k > 1:
        far += rng.uniform(40, 80) * rotation(rng, X.shape[1])[0]
    else:
        far *= rng.uniform(15, 80, (len(far), 1)) / np.linalg.norm(far, axis=1, keepdims=True)
    y = np.r_[y, np.full(len(far), k - 1 if k > 1 else -1)]
    return shuffled(rng, measured(rng, np.vstack([X, far])), y)


@untidy
def hundreds_of_groups(rng, k):
    count, size, d = rng.integers(100, 320), rng.integers(20, 35), rng.choice([2, 4, 8])
    y = np.repeat(np.arange(count), size)
    X = centers(rng, count, d, rng.uniform(10, 14))[y] + rng.normal(size=(len(y), d))
    if k == 1:
        X, y = rng.uniform(size=X.shape), 0 * y
    table = measured(rng, X)
    return (table, y) if rng.random() < 0.5 else shuffled(rng, table, y)


# Groups that restate something


def with_subjects(rng, table, subject, y):
    """The subject as a code, a name, a plain word, an ignored column or the index."""
    names, options = np.char.add("Unit ", subject.astype(str)), {}
    match rng.integers(5):
        case 0:
            table["patient_id"] = subject + 1000
        case 1:
            table.insert(0, "Country", names)
        case 2:
            table.insert(0, "herd", names)
        case 3:
            table["who"], options = names, {"ignore": ["who"]}
        case 4:
            table.index = pd.Index(names, name="station")
    if rng.random() < 0.5:
        order = rng.permutation(len(y))
        table, y = table.iloc[order], y[order]
    return table, y, options


def subjects(rng, k):
    X, y = bells(rng, k, n=rng.integers(25, 80) if k == 1 else k * rng.integers(18, 35))
    visits = rng.integers(6, 25)
    visits = np.full(len(y), visits) if rng.random() < 0.5 else rng.integers(3, 2 * visits, len(y))
    subject = np.repeat(np.arange(len(y)), visits)
    return X[subject], subject, y[subject]


@untidy
def repeated_subjects(rng, k):
    X, subject, y = subjects(rng, k)
    X += rng.normal(0, rng.uniform(0.03, 0.3), X.shape)
    return with_subjects(rng, measured(rng, X), subject, y)


@untidy
def subjects_with_fixed_columns(rng, k):
    """Most columns are facts about the subject, copied to each visit."""
    X, subject, y = subjects(rng, k)
    X = np.c_[X, rng.normal(size=(len(y), rng.integers(1, 3)))]
    return with_subjects(rng, measured(rng, X), subject, y)


@untidy
def countries_by_year(rng, k):
    X, y = bells(rng, k, n=rng.integers(30, 70) if k == 1 else k * rng.integers(18, 30))
    years = rng.integers(8, 25)
    paths = rng.normal(0, rng.uniform(0.02, 0.08), (len(y), years, X.shape[1])).cumsum(axis=1)
    table = measured(rng, (X[:, None] + paths).reshape(-1, X.shape[1]))
    table["date"] = pd.to_datetime(np.tile(2000 + np.arange(years), len(y)).astype(str))
    return with_subjects(rng, table, np.repeat(np.arange(len(y)), years), np.repeat(y, years))


@untidy
def states_within_subjects(rng, k):
    """Every subject passes through all the groups."""
    X, y = bells(rng, k, n=rng.choice([400, 900]))
    subject = np.sort(rng.integers(rng.integers(10, 50), size=len(y)))
    X += rng.normal(0, 0.5, (subject.max() + 1, X.shape[1]))[subject]
    return with_subjects(rng, measured(rng, X), subject, y)


def wandering(rng, n, d, memory):
    steps = rng.normal(size=(n, d))
    for row in range(1, n):
        steps[row] += memory * steps[row - 1]
    return steps / steps.std(axis=0)


def in_time(rng, X, y):
    """In the order of the file, or in that of a date column."""
    table = measured(rng, X)
    if rng.random() < 0.5:
        return table, y
    days = pd.date_range("2019-01-01", periods=len(y))
    table["day"] = days if rng.random() < 0.5 else days.strftime("%Y-%m-%d")
    return shuffled(rng, table, y)


@untidy
def drift(rng, k):
    """Random walks, perhaps with a trend or noise. With groups, a slow drift runs through each."""
    n, d = rng.choice([200, 500, 1000, 3000]), rng.integers(2, 7)
    X = wandering(rng, n, d, rng.choice([0.98, 0.995, 1, 1]))
    X += np.outer(np.linspace(0, rng.choice([0, 3]), n), rng.normal(size=d))
    X = X / X.std(axis=0) + rng.normal(0, rng.choice([0, 0.05, 0.15]), (n, d))
    groups, y = bells(rng, k, n=n, d=d, apart=(10, 14))
    return in_time(rng, X + groups if k > 1 else X, y)


@untidy
def regimes(rng, k):
    """A series that stays in a state for a while, and comes back to it."""
    spells, d = max(k, 2) * rng.integers(3, 10), rng.integers(2, 7)
    y = np.repeat(np.arange(spells) % k, rng.integers(25, 90, spells))
    X = wandering(rng, len(y), d, rng.uniform(0.5, 0.9))
    return in_time(rng, X + (centers(rng, k, d, rng.uniform(8, 12))[y] if k > 1 else 0), y)


@untidy
def sorted_files(rng, k):
    """Sorted by group, of which there may be many, perhaps named in a column; or by one column."""
    k = k if k == 1 or rng.random() < 0.5 else rng.integers(8, 60)
    table, y = plain(rng, k, n=max(k, 6) * rng.integers(25, 60))
    by_column = k == 1 or rng.random() < 0.25
    order = np.argsort(table.iloc[:, 0].to_numpy() if by_column else y, kind="stable")
    table, y = table.iloc[order].reset_index(drop=True), y[order]
    if name := rng.choice(["", "class", "label", "species", "type", "variety"]):
        table[name] = np.char.add("kind ", (y if k > 1 else classes(rng, 4, len(y))).astype(str))
    return table, y


@untidy
def odd_cells_in_one_column(rng, k):
    """A series of years. In one of them a few rows are in another unit."""
    n, years = rng.choice([150, 300, 600]), rng.integers(8, 25)
    y = classes(rng, k, n)
    level = 10 + 9 * y + rng.normal(size=n) if k > 1 else rng.lognormal(1, 0.5, n)
    X = level[:, None] * np.exp(rng.normal(0, 0.015, (n, years)).cumsum(axis=1))
    odd = np.argsort(np.abs(level - np.median(level)))[: int(n * rng.uniform(0.04, 0.08))]
    X[odd, rng.integers(years)] *= rng.uniform(3, 5)
    return pd.DataFrame(X.round(3), columns=[f"y{2000 + year}" for year in range(years)]), y


@untidy
def one_amount_often_zero(rng, k):
    table, y = plain(rng, k, n=rng.choice([500, 1500, 4000]), d=rng.integers(4, 9), apart=(10, 14))
    has = rng.random(len(y)) < rng.uniform(0.4, 0.8)
    table["assets"] = has * rng.lognormal(8.5, rng.uniform(0.6, 1.1), len(y)).round(-1)
    return table, y


@untidy
def one_telling_column(rng, k):
    """The groups show in one measurement only."""
    X, _ = bells(rng, 1, d=rng.integers(2, 8))
    y = classes(rng, min(k, 3), len(X))
    return measured(rng, np.c_[X, rng.uniform(7, 10) * y + rng.normal(size=len(y))]), y


@untidy
def nested_columns(rng, k):
    table, y = plain(rng, k, n=rng.choice([300, 800]), d=rng.integers(2, 4))
    code = rng.integers(rng.choice([12, 18, 24]), size=len(y))
    for name, size in [("town", 1), ("county", 3), ("province", 6)]:
        table[name] = np.char.add(name[0], (code // size).astype(str))
    return table, y


@untidy
def computed_columns(rng, k):
    table, y = plain(rng, k, d=rng.integers(2, 5), apart=(10, 14))
    table["price"] = rng.uniform(10, 100, len(y)).round(2)
    table["quantity"] = rng.integers(1, rng.integers(5, 12), len(y))
    if rng.random() < 0.7:
        table["total"] = (table["price"] * table["quantity"]).round(2)
    else:
        table["each"] = (table["price"] / table["quantity"]).round(2)
    return table if k > 1 else table.iloc[:, -rng.integers(3, 5) :], y


@untidy
def circular_columns(rng, k):
    """One group lies across the point where the circle closes."""
    n, k = rng.choice([200, 400, 800]), min(k, 4)
    y = classes(rng, k, n)
    turns = y / k + rng.normal(0, rng.uniform(0.02, 0.03) if k > 1 else rng.uniform(0.04, 0.1), n)
    circles = [("hour", 24, 0), ("wind direction (deg)", 360, 0), ("longitude", 360, -180)]
    name, period, start = circles[rng.integers(3)]
    other = "latitude" if start else "speed"
    cells = {name: (start + period * (turns % 1)).round(2), other: rng.normal(30, 4, n).round(2)}
    return pd.DataFrame(cells), y


# The right columns


@untidy
def small_whole_amounts(rng, k):
    n, k = rng.choice([120, 300, 600]), min(k, 3)
    table, y = plain(rng, 1, n=n, d=rng.integers(4, 6))[0], classes(rng, k, n)
    usual = np.array([[1, 0.5, 5], [5, 5, 1], [1, 5.5, 1]])[y] if k > 1 else np.full((n, 3), 3)
    amounts = np.clip((usual + rng.normal(0, 0.55 if k > 1 else 1.2, (n, 3))).round(), 0, 6)
    table[["protein", "fat", "fibre"]] = amounts.astype(int)
    return table, y


@untidy
def yes_or_no(rng, k):
    y = classes(rng, min(k, 4), rng.choice([300, 600]))
    codes = answers(rng, y, rng.integers(12, 19), 2, rng.uniform(0.9, 0.95))
    spellings = np.array([["0", "1"], ["No", "Yes"], ["n", "y"]])
    table = pd.DataFrame(codes, columns=[f"has_{word}" for word in WORDS[: codes.shape[1]]])
    for name in table.columns[rng.random(codes.shape[1]) < rng.choice([0, 0.5, 1])]:
        table[name] = spellings[rng.integers(3)][table[name]]
    return table, y


@untidy
def categories_carry_groups(rng, k):
    n, d = rng.choice([400, 800]), rng.integers(5, 9)
    table, y = plain(rng, 1, n=n, d=d + rng.integers(1, 4))[0], classes(rng, min(k, 3), n)
    codes = answers(rng, y, d, rng.integers(3, 5), rng.uniform(0.9, 0.96))
    names = ["colour", "shape", "finish", "brand", "plan", "channel", "tier", "style"]
    for name, column in zip(names[:d], codes.T, strict=True):
        table[name] = np.array(list("pqrs"))[column]
    return table, y


@untidy
def copied_columns(rng, k):
    """Copies in other units, or of a category, must not outvote the rest."""
    table, y = plain(rng, k, d=rng.integers(3, 5))
    extra = rng.normal(20, 5, len(y)).round(1)
    for name, factor in [("celsius", 1), ("fahrenheit", 1.8), ("reading", 100)]:
        table[name] = (extra * factor + 32 * (factor == 1.8)).round(2)
    flag = rng.random(len(y)) < 0.5
    table["sex"], table["is_male"] = np.where(flag, "M", "F"), flag.astype(int)
    table["title"] = np.where(flag, "Mr", "Ms")
    return table, y


def ratings(rng, k):
    y, d = classes(rng, min(k, 4), rng.choice([300, 600])), rng.integers(10, 17)
    if k == 1:
        scores = 3 + 1.1 * factors(rng, len(y), d, rng.integers(1, 4))
    else:
        scores = 1.7 + 2.6 * answers(rng, y, d, 2, 1) + rng.normal(0, 0.65, (len(y), d))
    cells = np.clip(scores.round(), 1, 5).astype(int)
    return pd.DataFrame(cells, columns=[f"Q{number + 1}" for number in range(d)]), y


@untidy
def export_metadata(rng, k):
    table, y = ratings(rng, k)
    n = len(y)
    cities = rng.uniform([25, -120], [48, -70], (rng.integers(4, 10), 2))
    places = (cities[rng.integers(len(cities), size=n)] + rng.normal(0, 0.1, (n, 2))).round(4)
    export = {
        "StartDate": pd.date_range("2024-03-01", periods=n, freq="37min").astype(str),
        "Progress": np.where(rng.random(n) < 0.9, 100, rng.integers(50, 100, n)),
        "Duration (in seconds)": rng.lognormal(5.5, 0.7, n).astype(int),
        "ResponseId": [f"R_{code:x}" for code in rng.integers(2**40, size=n)],
        "LocationLatitude": places[:, 0],
        "LocationLongitude": places[:, 1],
    }
    return pd.concat([pd.DataFrame(export), table], axis=1), y


@untidy
def survey_weights(rng, k):
    table, y = ratings(rng, k)
    weights = np.array([0.4, 1.1, 2.5])[rng.integers(3, size=len(y))] * rng.normal(1, 0.04, len(y))
    name = rng.choice(["survey_weight", "sampling weight", "wgt", "pweight"])
    table[name] = (weights / weights.mean()).round(4)
    return table, y


@untidy
def other_labellings(rng, k):
    """Earlier cuts of the same rows, which need not follow any groups."""
    X, y = bells(rng, k, d=rng.integers(2, 4))
    table, along = measured(rng, X), X @ rng.normal(size=X.shape[1])
    for stem in rng.choice(["km", "ward", "kmeans_", "pam", "gmm", "hclust"], 4, replace=False):
        parts, blurred = rng.integers(2, 6), along + rng.normal(0, 0.1, len(y))
        table[f"{stem}{parts}"] = pd.qcut(blurred, parts, labels=False) + 1
    return table, y


@untidy
def wide_on_one_scale(rng, k):
    """Log expression under gene names: the few genes that differ by group vary the most."""
    n, d = rng.choice([80, 150, 300]), rng.choice([100, 400, 1500])
    y, telling = classes(rng, min(k, 4), n), rng.integers(15, 30)
    X = rng.uniform(6, 10, d) + rng.normal(size=(n, d)) * rng.uniform(0.3, 0.7, d)
    X[:, :telling] += rng.normal(0, 1.5, (k, telling))[y]
    letters = rng.choice(list("ABCDEFGHKLMNPRST"), (d, 4))
    names = [f"{''.join(word)}{number}" for number, word in enumerate(letters)]
    return pd.DataFrame(X.round(3), columns=names), y


@untidy
def sparse_counts(rng, k):
    n, d = rng.choice([300, 800]), rng.choice([150, 400])
    y = classes(rng, min(k, 4), n)
    rates = rng.normal(-1.5, 1.2, d) + rng.normal(0, 0.3, (n, 1))
    rates[:, : d // 3] += rng.normal(0, 1.8, (k, d // 3))[y]
    return pd.DataFrame(rng.poisson(np.exp(rates))).add_prefix("gene "), y
