"""What a column's name says about its cells."""

import re
from collections.abc import Hashable

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "identifier", "identifiant", "rowid", "userid"}
# These count as the last word only: "Zip Code", but not "code quality".
_CODE_ENDINGS = {"key", "code", "zip", "zipcode", "postcode", "phone", "telephone", "sku", "isbn"}
# "Sample Number" numbers things, but "leaf number" counts them.
_NUMBER_ENDINGS = {"number", "no", "nr", "num", "numero", "numéro", "#"}
_NUMBERED = {"row", "obs", "case", "record", "subject", "serial", "participant", "respondent"}
_NUMBERED |= {"patient", "customer", "cust", "client", "sample", "order", "invoice", "account"}
_NUMBERED |= {"employee", "emp", "student", "item", "product", "phone", "ticket", "card", "policy"}
_ID_NAMES = {"index", "idx", "unnamed 0", "rownames", "ssn", "row", "obs", "case", "record"}
_ID_NAMES |= {"subject", "participant", "respondent", "patient", "customer", "sample"}
_NAME_WORDS = {"name", "names", "nom", "surname", "firstname", "lastname", "email", "url"}
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "commentaire"}
_DATE_WORDS = {"date", "dates", "datetime", "timestamp", "dob", "birthday", "born", "deadline"}
_DATE_WORDS |= {"fecha", "дата", "日期", "日付"}
_EVENT = re.compile(r".*ed on|(last )?(created|updated|modified|joined|login|seen)")
_JOINED_DATE = re.compile(r".*datum|.{3,}(?<!vali|andi)(?<!man)date|date(of|de).+")
_CLASS_WORDS = {"class", "classe", "label", "target", "cluster", "species", "outcome", "truth"}
_CLASS_WORDS |= {"labels", "clusters", "group", "segment"}
_CLUSTERING_WORDS = {"cluster", "kmeans", "dbscan", "hdbscan", "gmm", "leiden", "louvain"}
_AXES = {"x", "y", "z", "lat", "latitude", "lon", "lng", "long", "longitude", "easting", "northing"}
_COMPONENTS = {"pc", "pca", "umap", "tsne", "sne", "dim", "emb", "embed", "embedding", "component"}
_AMOUNT_WORDS = {
    "n",
    "num",
    "count",
    "counts",
    "qty",
    "quantity",
    "amount",
    "total",
    "rating",
    "score",
}
_AMOUNT_WORDS |= {
    "children",
    "kids",
    "rooms",
    "bedrooms",
    "visits",
    "years",
    "days",
    "times",
    "g",
    "mg",
}
_CATEGORY_WORDS = {"type", "kind", "category", "cat", "status", "code", "region", "channel", "site"}
_CATEGORY_WORDS |= {
    "sex",
    "gender",
    "race",
    "ethnicity",
    "religion",
    "marital",
    "occupation",
    "job",
}
_CATEGORY_WORDS |= {
    "country",
    "state",
    "city",
    "district",
    "area",
    "zone",
    "store",
    "shop",
    "branch",
}
_CATEGORY_WORDS |= {
    "department",
    "dept",
    "team",
    "brand",
    "colour",
    "color",
    "origin",
    "source",
    "arm",
}
_CATEGORY_WORDS |= {
    "batch",
    "plate",
    "block",
    "plot",
    "treatment",
    "condition",
    "cohort",
    "wave",
    "fold",
}
_CATEGORY_WORDS |= {
    "year",
    "season",
    "quarter",
    "month",
    "day",
    "weekday",
    "dow",
    "diagnosis",
    "variety",
}
_RESULT_WORDS = {"total", "sum", "subtotal", "overall", "bmi", "revenue"}
_ANGLE_WORDS = {
    "direction",
    "dir",
    "bearing",
    "heading",
    "azimuth",
    "angle",
    "aspect",
    "course",
    "hue",
}
_ANGLE_WORDS |= {
    "phase",
    "orientation",
    "yaw",
    "deg",
    "degrees",
    "rad",
    "radians",
    "wd",
    "wdir",
    "winddir",
}
_HOUR_WORDS = {
    "hour",
    "hr",
    "hourofday",
    "timeofday",
    "clock",
    "bedtime",
    "heure",
    "hora",
    "uhrzeit",
}
_MOMENT_WORDS = {
    "day",
    "local",
    "start",
    "end",
    "arrival",
    "departure",
    "login",
    "wake",
    "bed",
    "onset",
}
_STRAIGHT_WORDS = {"ratio", "score", "temp", "temperature", "c", "f"}
_STRAIGHT_WORDS |= {"per", "worked", "spent", "duration", "total", "elapsed", "count", "rate"}


def words_of(name: Hashable) -> list[str]:
    """The words and numbers of a column name, in lower case.

    >>> words_of("CustomerID"), words_of("umap_12")
    (['customer', 'id'], ['umap', '12'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+|#", spaced.casefold())


def is_class_name(name: Hashable) -> bool:
    return _last_word(name) in _CLASS_WORDS


def is_clustering_name(name: Hashable) -> bool:
    return _last_word(name) in _CLUSTERING_WORDS


def _last_word(name: Hashable) -> str:
    return next((word for word in reversed(words_of(name)) if not word.isdigit()), "")


def is_amount_name(name: Hashable) -> bool:
    words = words_of(name)
    return not _AMOUNT_WORDS.isdisjoint(words) or words[:2] == ["number", "of"]


def is_category_name(name: Hashable) -> bool:
    return _last_word(name) in _CATEGORY_WORDS or is_class_name(name)


def is_result_name(name: Hashable) -> bool:
    return not _RESULT_WORDS.isdisjoint(words_of(name))


def circle_of(name: Hashable) -> str | None:
    """What the column goes round, if its name says so.

    >>> circle_of("pickup_hour"), circle_of("hours worked"), circle_of("Wind direction (deg)")
    ('hour', None, 'angle')
    """
    words = set(words_of(name))
    timed = words & {"time", "hours"} and words & _MOMENT_WORDS
    if words & {"lon", "lng", "long", "longitude"}:
        return "longitude"
    if words & _STRAIGHT_WORDS:
        return None
    if words & _ANGLE_WORDS or "°" in str(name):
        return "angle"
    if words & _HOUR_WORDS or timed:
        return "hour"
    return "day" if words & {"doy", "yday", "dayofyear"} or words >= {"day", "year"} else None


def is_date_name(name: Hashable) -> bool:
    """
    >>> [is_date_name(n) for n in ("orderdate", "paid_at", "candidate", "Sales to date")]
    [True, True, False, False]
    """
    words = words_of(name)
    if words[-2:] == ["to", "date"]:
        return False
    event = words[1:][-1:] in (["at"], ["dt"]) or bool(_EVENT.fullmatch(" ".join(words)))
    return event or not _DATE_WORDS.isdisjoint(words) or any(map(_JOINED_DATE.fullmatch, words))


def is_remark_name(name: Hashable) -> bool:
    return not _TEXT_WORDS.isdisjoint(words_of(name))


def holds_names(name: Hashable) -> bool:
    return not _NAME_WORDS.isdisjoint(words_of(name))


def is_identifier_name(name: Hashable) -> bool:
    return names_a_code(name) or bool(_NUMBER_ENDINGS.intersection(words_of(name)[-1:]))


def names_a_code(name: Hashable) -> bool:
    """Is the name alone enough to tell that its numbers measure nothing?"""
    words = words_of(name)
    if not words:
        return False
    return (
        bool({words[0], words[-1]} & _ID_WORDS)
        or words[-1] in _CODE_ENDINGS
        or (words[-1] in _NUMBER_ENDINGS and not _NUMBERED.isdisjoint(words))
        or " ".join(words) in _ID_NAMES
        or (words[-1].endswith("id") and words[-1][:-2] in _NUMBERED)
    )


def series_of(name: Hashable) -> str | None:
    """What the names of a numbered or lettered series share: V1 and V2, or a and b."""
    words = words_of(name)
    if words and (words[-1].isdigit() or len(words[-1]) == 1):
        return " ".join(word for word in words[:-1] if not word.isdigit())
    return None


def unit_of(name: Hashable) -> str | None:
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$|_([cmk]?m|[mk]?g)$", str(name))
    return found and (found[1] or found[2])


def is_coordinate(name: Hashable) -> bool:
    words = words_of(name)
    numbered = any(word.isdigit() for word in words)
    return bool((_COMPONENTS if numbered else _AXES | {"umap", "tsne"}).intersection(words))


def stem_of(name: Hashable) -> str:
    """The column that a dummy column was made from.

    >>> stem_of("city_New York"), stem_of("city=Oslo"), stem_of("smoker")
    ('city', 'city', '')
    """
    return re.sub(r"[_=.]?[^_=.]*$", "", str(name))
