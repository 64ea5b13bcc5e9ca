"""Columns that record how the table was made: a survey tool's metadata, weights, clusterings."""

import re
from collections.abc import Hashable, Mapping, Sequence

from clustervet.features.association import told_by_neighbours
from clustervet.features.kinds import Kind
from clustervet.features.names import series_of, unit_of, words_of
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.survey import Survey

METADATA = "metadata of a survey export"
WEIGHT = "a survey weight, not applied"
LABELLING = "another clustering"

# Names are matched in lower case, without spaces and signs. These betray an export of Qualtrics,
# SurveyMonkey, LimeSurvey, Alchemer, Typeform, Microsoft Forms, Kobo, ODK, REDCap, SoSci, Prolific
# or Mechanical Turk.
_MARKS = re.compile(
    r"(respon(se|dent)|collector|network|submission|instance|assignment|hit)id|responsetype"
    r"|recordeddate|durationinseconds|(user|start)language|distributionchannel|lastpage|refurl"
    r"|external(data)?reference|q(recaptcha|relevantid|totalduration|ballotbox)\w*|interviewtime"
    r"|(submit|submission)(date|time)(utc)?|(date|time)(submitted|started)|formversion|timesum"
    r"|redcap\w+|worktimeinseconds|lifetimeapprovalrate|totalapprovals|prolific(pid|id)|questnnr"
    r"|\w*pagesubmit|validationstatus|submittedby"
)
# So do these, but a log of visits or jobs has them too.
_HINTS = re.compile(
    r"ipaddr(ess)?|referr?er|useragent|uuid|workerid|recipient\w+|datestamp|completiontime"
    r"|lastmodifiedtime|\w*(firstclick|lastclick|clickcount|approvalrate)"
)
# These are metadata in an export, and may be data anywhere else.
_IN_AN_EXPORT = re.compile(
    r"status|progress|finished|completed?|seed|language|browser|operatingsystem|device(type|id)?"
    r"|(survey|interview|total|response)?(duration|time)(taken|spent)?(in)?(s|secs?|seconds|mins?|minutes)?"
    r"|timetocomplete\w*|loi|(\w*(location|gps|geo|geopoint|ip))?(lat(itude)?|lng|lon(g|gitude)?)"
    r"|\w*(gps|geopoint|location)(altitude|precision|accuracy)|customdata\d*|totalpoints|reward|version"
    r"|(group|question)?time\d+|timersi|maxpage|missing|missrel|\w+complete|(auto)?approval\w+|index"
)
_WEIGHT = re.compile(
    r"(survey|sampling|design|poststrat\w*|rak(e|ed|ing)|rim|replicate|expansion|panel|respondent)"
    r"(weights?|wg?h?t)\d*|pweight|dweight|anweight|pspwght|fnlwgt|(per|hh|final|rep)wg?tp?\d*"
    r"|pwgtp\d*|wt(mec|int)\w+|wtss\w*|llcpwt"
)
_WEIGHT_WORDS = {"weight", "weights", "wt", "wgt", "wght", "w", "poids", "gewicht", "peso"}
# Weights are scaled to a mean of 1, give or take the rows that were dropped since.
_WEIGHT_SLACK = 0.02
_WEIGHT_SLACK_IN_A_SURVEY = 0.5
_FEWEST_RATINGS = 5

_METHODS = {"km", "kmeans", "kmedoids", "kmodes", "pam", "clara", "ward", "single", "complete"}
_METHODS |= {"average", "hc", "hclust", "agnes", "agglo", "agglomerative", "hier", "hierarchical"}
_METHODS |= {"gmm", "mclust", "lca", "dbscan", "hdbscan", "optics", "spectral", "birch", "som"}
_METHODS |= {"leiden", "louvain", "snn", "cluster", "clusters", "clust", "clus", "cl", "k", "seg"}
_METHODS |= {"segment", "segments", "label", "labels", "partition", "solution", "meanshift"}
# A row's nearest row shares its cluster nearly always (Cohen's κ), and seldom its category.
_CLUSTER_LIKE = 0.8
_MOST_COLUMNS = 200


def metadata(
    kinds: Mapping[Hashable, Kind], surveys: Mapping[Hashable, Survey]
) -> dict[Hashable, str]:
    """The columns of a survey that are no answers, with the reasons."""
    keys = {name: re.sub(r"[\W_]", "", str(name)).casefold() for name in kinds}
    marks = [name for name, key in keys.items() if _MARKS.fullmatch(key)]
    hints = [name for name, key in keys.items() if _HINTS.fullmatch(key)]
    ratings = sum(kind.name == "ordinal" for kind in kinds.values())
    is_survey = ratings >= max(_FEWEST_RATINGS, len(kinds) / 3)
    found: dict[Hashable, str] = {}
    signs = len(marks) + bool(hints) + is_survey + (is_survey and ratings >= 2 * _FEWEST_RATINGS)
    if signs >= 2:
        others = [name for name, key in keys.items() if _IN_AN_EXPORT.fullmatch(key)]
        # In a long questionnaire, "progress" may as well be one of the questions.
        others = [name for name in others if marks or hints or kinds[name].name != "ordinal"]
        found = dict.fromkeys(marks + hints + others, METADATA)
    slack = _WEIGHT_SLACK_IN_A_SURVEY if found or is_survey else _WEIGHT_SLACK
    for name, key in keys.items():
        moments = surveys[name].moments
        near_one = abs(moments.mean - 1) < slack and not surveys[name].whole
        if moments.low >= 0 and (_WEIGHT.fullmatch(key) or (near_one and _may_be_weight(name))):
            found[name] = WEIGHT
    # Where there is nothing else, they are the data.
    answers = sum(kind.objection is None and name not in found for name, kind in kinds.items())
    return found if answers > 1 else {}


def _may_be_weight(name: Hashable) -> bool:
    return not _WEIGHT_WORDS.isdisjoint(words_of(name)) and not unit_of(name)


def labellings(
    rows: Rows,
    columns: list[Column],
    surveys: Mapping[Hashable, Survey],
    judged: Sequence[Hashable] | None,
) -> list[Hashable]:
    """The columns that hold clusterings. Beside labels that are `judged`, less proof is needed."""
    coded = [column for column in columns if _numbers_clusters(column, surveys[column.name])]
    series = {series_of(name) for name in judged or ()} - {None, "", "v"}
    found = []
    for column in coded:
        words = words_of(column.name)
        counted = str(len(surveys[column.name].levels)) in words
        if (not _METHODS.isdisjoint(words) and (counted or judged is not None)) or series_of(
            column.name
        ) in series:
            found.append(column)
    # A series such as k1, k2, k3 holds ratings, if a name matches its levels only by chance.
    if judged is None:
        stems = {series_of(c.name) for c in columns if c not in found} if found else set()
        found = [column for column in found if series_of(column.name) not in stems - {None}]
    others = [column for column in coded if column not in found and column.kind != "measurement"]
    codes = {column.name for column in coded}
    measured = [c for c in columns if c.kind == "measurement" and c.name not in codes][
        :_MOST_COLUMNS
    ]
    if judged is not None and measured and 0 < len(others) <= _MOST_COLUMNS:
        sample = rows.sample(others + measured)
        told = told_by_neighbours(sample[:, len(others) :], list(sample.T[: len(others)]))
        found += [c for c, kappa in zip(others, told, strict=True) if kappa >= _CLUSTER_LIKE]
    return [column.name for column in found] if len(found) < len(columns) else []


def _numbers_clusters(column: Column, found: Survey) -> bool:
    """Clusters are named, or numbered from −1, 0 or 1 with hardly a number left out."""
    count, low, high = len(found.levels), found.moments.low, found.moments.high
    numbered = found.whole and -1 <= low <= 1 and high - low <= count
    return 1 < count <= found.present / 3 and (bool(column.levels) or numbered)
