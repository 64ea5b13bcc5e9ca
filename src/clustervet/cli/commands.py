"""The commands, their own options and their help."""

import re
import shlex
from collections.abc import Sequence
from importlib import metadata
from pathlib import PurePath
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Group, Parameter
from cyclopts.validators import Number

from clustervet.cli.interrupts import ended_by_ctrl_c
from clustervet.cli.lists import MethodName, numbers_of_clusters, with_repeated_options
from clustervet.cli.options import Options, TableOptions, count, option, several
from clustervet.errors import InputError

_DEFAULTS, _TABLE_DEFAULTS = Options(), TableOptions()
_Files = Annotated[str, option("FILE", name="FILE")]
_Rule = Literal["global_se", "first_se", "tibshirani", "global_max", "first_max"]
_Job = tuple[str, tuple[str, ...], Options, dict[str, Any]]

cli = App(
    name="clustervet",
    help="Does this table have groups, how many, and how good is this clustering?\n\n"
    "For example:\n"
    "  clustervet app\n"
    "  clustervet analyze customers.xlsx --report customers.html\n"
    "  clustervet analyze examples/heart.csv --truth disease -k 2\n"
    "  clustervet score clustered.csv --labels cluster\n"
    "  clustervet assign segments.cvm march.xlsx -o march-segments.xlsx\n"
    "  clustervet gap examples/blobs.xlsx\n\n"
    '"clustervet COMMAND --help" lists the options.',
    help_format="plaintext",
    version=lambda: metadata.version("clustervet"),
    default_parameter=Parameter(negative=()),
    group_arguments=Group("Table", sort_key=0),
    group_parameters=Group("Options", sort_key=1),
)


@cli.command(sort_key=0)
def analyze(
    *files: _Files,
    truth: Annotated[str | None, option("COL")] = None,
    k: Annotated[list[str] | None, option("K...", name=("-k", "--k"), json_list=False)] = None,
    k_max: Annotated[int | None, count("K")] = None,
    method: Annotated[list[MethodName] | None, option("NAME...", json_list=False)] = None,
    height: Annotated[float | None, count("H", 0)] = None,
    names: Annotated[list[str] | None, several("NAME")] = None,
    metric: Annotated[str, option("NAME")] = "auto",
    options: Options = _DEFAULTS,
) -> _Job:
    """Cluster a table and judge the result.

    Examples:
      clustervet analyze customers.xlsx --report customers.html
      clustervet analyze examples/heart.csv --truth disease -k 2
      clustervet analyze customers.csv -k 3-7 --method kmeans ward gmm
      clustervet analyze customers.csv -k 2 --names Loyal New --save model.cvm
      clustervet analyze countries.csv --method average --height 4
      clustervet analyze counts.csv --transpose --annotations samples.csv
      clustervet analyze survey.csv --method pam --metric gower -o groups.xlsx

    Parameters
    ----------
    files
        CSV, xlsx, xls, ods, SPSS, Stata, SAS, ARFF, Parquet, .npy, .npz or .h5ad; - is stdin.
    truth
        The column of known classes, or "last". It is kept out of the clustering.
    k
        The number of clusters; by default it is chosen. Several, as in 3-7 or 3 5 8, are compared.
    k_max
        The most groups to look for.
    method
        How to cluster; by default auto. Several are compared.
    height
        Cut the tree of ward, complete, average or single at this height, in place of -k.
    names
        A name for each cluster, in the order of their numbers.
    metric
        euclidean, manhattan, cosine, gower, precomputed, or any of SciPy's.
    """
    methods = list(dict.fromkeys(method or ["auto"]))
    own = {
        "truth": truth,
        "k": numbers_of_clusters(k),
        "k_max": k_max,
        "method": methods if len(methods) > 1 else methods[0],
        "height": height,
        "names": _split(names),
        "metric": metric,
    }
    return "analyze", files, options, own


@cli.command(sort_key=1)
def score(
    *files: _Files,
    labels: Annotated[list[str], several("COL")],
    truth: Annotated[str | None, option("COL")] = None,
    metric: Annotated[str, option("NAME")] = "auto",
    noise: Annotated[str, option("LABEL")] = "auto",
    names: Annotated[list[str] | None, several("NAME")] = None,
    options: Options = _DEFAULTS,
) -> _Job:
    """Judge and rank clusterings made elsewhere.

    Examples:
      clustervet score clustered.csv --labels cluster --truth species
      clustervet score runs.xlsx --labels kmeans ward dbscan --scale standard
      clustervet score data/*.parquet --labels cluster --scheduler local

    Parameters
    ----------
    files
        One table, or several files with the same columns; - is standard input.
    labels
        The column of cluster labels. Several are ranked.
    truth
        The column of known classes, or "last".
    metric
        euclidean, manhattan, cosine, gower, precomputed, or any of SciPy's.
    noise
        The label of rows in no cluster, or "none". auto takes -1.
    names
        A name for each cluster, in the order of their labels.
    """
    label = (
        None if noise == "none" else int(noise) if noise.removeprefix("-").isdecimal() else noise
    )
    own = {"labels": labels, "truth": truth, "metric": metric, "noise": label}
    return "score", files, options, own | {"names": _split(names)}


def _split(names: list[str] | None) -> list[str] | None:
    """One word may list them all, with commas."""
    return names[0].split(",") if names and len(names) == 1 else names


@cli.command(sort_key=2)
def gap(
    *files: _Files,
    truth: Annotated[str | None, option("COL")] = None,
    reference: Annotated[
        list[Literal["permutation", "pca", "uniform"]] | None, several("NAME")
    ] = None,
    k_max: Annotated[int, count("K", 2)] = 10,
    refs: Annotated[int, count("B")] = 25,
    starts: Annotated[int, count("N")] = 10,
    rule: Annotated[_Rule, option("NAME")] = "global_se",
    options: Options = _DEFAULTS,
) -> _Job:
    """Show the elbow and gap curves of k-means.

    Examples:
      clustervet gap examples/blobs.xlsx
      clustervet gap data.csv --reference uniform --k-max 15 --refs 100
      clustervet gap data.csv --plots figures --plot-format svg

    Parameters
    ----------
    files
        CSV, xlsx, xls, ods, SPSS, Stata, SAS, ARFF, Parquet, .npy, .npz or .h5ad; - is stdin.
    truth
        The column of known classes, or "last". It is only kept out of the clustering.
    reference
        The group-free data to compare with; by default permutation and pca.
    k_max
        The largest k.
    refs
        How many reference sets to draw.
    starts
        How many starts each k-means fit gets.
    rule
        How k is read off the curve.
    """
    references = tuple(dict.fromkeys(reference or ["permutation", "pca"]))
    own = {"references": references, "k_max": k_max, "n_refs": refs, "n_init": starts, "rule": rule}
    if truth:
        own["ignore"] = [*(options.ignore or []), truth]
    return "gap", files, options, own


@cli.command(sort_key=3)
def assign(
    model: Annotated[str, option("MODEL", name="MODEL")],
    /,
    *files: _Files,
    options: TableOptions = _TABLE_DEFAULTS,
) -> None:
    """Place new rows in the clusters of a saved model.

    Examples:
      clustervet assign segments.cvm march.xlsx -o march-segments.xlsx
      clustervet assign segments.cvm march.csv --json
      clustervet assign segments.cvm 2027/*.parquet -o assigned.parquet

    Parameters
    ----------
    model
        A file that --save wrote.
    files
        The new rows, with the columns that the model uses; - is standard input.
    """
    from clustervet.cli.assign import run_assign

    run_assign(model, files, options)


@cli.command(sort_key=4)
def app(
    file: Annotated[str | None, option("FILE", name="FILE")] = None,
    /,
    *,
    port: Annotated[int, option("N", validator=Number(gte=0, lte=65535), show_default=False)] = 0,
    browser: Annotated[bool, option(negative="--no-browser", show_default=False)] = True,
) -> None:
    """Open a page in the browser: drop a file on it, and explore.

    Examples:
      clustervet app
      clustervet app customers.xlsx
      clustervet app --port 8050
      clustervet app --no-browser

    Parameters
    ----------
    file
        The table to start with.
    port
        The port on 127.0.0.1; by default any free one.
    browser
        Whether to open the browser. The address is printed either way.
    """
    from clustervet.first_run import compiling_ahead

    with compiling_ahead(None), ended_by_ctrl_c(at_once=False):
        from clustervet.app.launch import serve

        serve(file, port, browser)


def _without_folders(arguments: list[str], files: Sequence[str], options: Options) -> str:
    """The command, fit for a report that will be sent on."""
    places = [*files, *options.destinations().values(), options.plots, options.annotations]
    paths = {PurePath(place) for place in places if place}

    def bare(word: str) -> str:
        if PurePath(word) in paths:
            return PurePath(word).name or word
        joined = re.fullmatch(r"(--[a-z-]+=|-o)(.+)", word)
        return joined[1] + bare(joined[2]) if joined else word

    return shlex.join(["clustervet", *map(bare, arguments)])


def dispatch(arguments: list[str]) -> None:
    words = [*with_repeated_options(arguments)] if arguments[:1] == ["analyze"] else arguments
    try:
        command, bound, _ = cli.parse_args(words, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        error.verbose = False
        named = [word for word in arguments[:1] if word in cli and word[0] != "-"]
        help_line = " ".join(["clustervet", *named, "--help"])
        raise InputError(f'{str(error).strip()} "{help_line}" shows examples.') from None
    if job := command(*bound.args, **bound.kwargs):
        from clustervet.first_run import compiling_ahead

        name, files, options, own = job
        with compiling_ahead(options.threads):
            from clustervet.cli.run import run

            run(name, files, options, own, _without_folders(arguments, files, options))
