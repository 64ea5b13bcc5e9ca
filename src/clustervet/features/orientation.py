"""Does the table look like genes by samples, whose things to cluster are the columns?"""

import re
from collections.abc import Hashable, Iterator, Mapping

import pandas as pd

from clustervet.features.names import words_of
from clustervet.features.recipe import Column
from clustervet.finding import Finding
from clustervet.wording import option

_MOLECULES = {"gene", "genes", "geneid", "probe", "transcript", "protein", "peptide", "metabolite"}
_MOLECULES |= {"otu", "asv", "taxon", "mirna", "cpg", "ensembl", "entrez"}
_MOLECULE = re.compile(
    rf"(?i:(?:{'|'.join(sorted(_MOLECULES))})[ _.-]?\d+)|ENS[A-Z]*[GTP]\d{{6}}.*|.+_at|ILMN_\d+"
    r"|cg\d{8}|[NX][MRP]_\d+.*|AT\dG\d{5}.*|FBgn\d+|WBGene\d+|Y[A-P][LR]\d{3}[WC].*|\w{3}-miR-.+"
    r"|[OPQ]\d[A-Z\d]{3}\d"
)
# TP53 and Sox2 are symbols. Unlike customers' numbers, they start in many ways.
_SYMBOL = re.compile(r"([A-Z][A-Za-z]{1,5})\d{1,3}(?:[A-Za-z]\d{0,2})?")
_MANY_STEMS = 20
_SAMPLE = re.compile(
    r"(?:GSM|[SED]RR)\d+|TCGA[-._]|(?i:(?:^|[\W_\d])(?:sample|rep(?:licate)?|ctrl|control|wt|ko"
    r"|(?:un)?treat(?:ed)?|tumou?r|normal|mock|vehicle|dmso|patient|donor|mouse)[\W_]*\d+$)"
)
_FEWEST_SAMPLES, _FEWEST_GENES = 4, 50
_GLANCE = 2000


def genes_in_rows(
    table: pd.DataFrame, used: list[Column], unused: Mapping[Hashable, str]
) -> Iterator[Finding]:
    """It does if the rows are named like genes, or the columns like samples."""
    samples = [str(column.name) for column in used if column.kind == "measurement"]
    if len(samples) < _FEWEST_SAMPLES or len(table) < max(_FEWEST_GENES, 2 * len(samples)):
        return
    some = table.iloc[:: max(1, len(table) // _GLANCE)]
    names = [some[name] for name, reason in unused.items() if reason.startswith("identifier")]
    if not pd.api.types.is_numeric_dtype(some.index):
        names.append(some.index.to_flat_index().to_series())
    sampled = 4 * sum(bool(_SAMPLE.search(name)) for name in samples) >= max(len(samples), 8)
    if any(sampled or _are_genes(column) for column in names):
        yield Finding(
            "genes_in_rows",
            f"The table looks like genes by samples, and what is clustered here is its "
            f"{len(table):,} rows, not its {len(samples):,} columns.",
            f"To cluster the {len(samples):,} samples, read the file with "
            f"{option('transpose', True)}.",
        )


def _are_genes(column: pd.Series) -> bool:
    names = list(map(str, column.tolist()))
    stems = [symbol[1] for name in names if (symbol := _SYMBOL.fullmatch(name))]
    return (
        not _MOLECULES.isdisjoint(words_of(column.name))
        or 2 * sum(bool(_MOLECULE.fullmatch(name)) for name in names) > len(names)
        or (2 * len(stems) > len(names) and len(set(stems)) >= max(_MANY_STEMS, len(stems) / 10))
    )
