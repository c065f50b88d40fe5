"""The papers' own tables, and ours beside them."""

from vocalsift.evaluation.rates import uar
from vocalsift.features.components import FAMILIES
from vocalsift.report import published
from vocalsift.report.evidence import Evidence
from vocalsift.report.table import Cell, Table


def listeners(evidence: Evidence) -> Table:
    citation, labels = published.source("I")
    rows: list[list[Cell]] = [[label, *row] for label, row in zip(labels, published.CONFUSIONS["I"], strict=True)]
    notes = [f"Table I of {citation}, who take it from Engberg and Hansen 1996."]
    return Table(
        "People listening to DES: percent of each true label",
        ["true", *labels],
        rows,
        notes,
        caveats=["published"],
    )


def confusions(evidence: Evidence) -> Table:
    rows: list[list[Cell]] = [
        [table, true, given, percent]
        for table, matrix in published.CONFUSIONS.items()
        for true, row in zip(published.source(table)[1], matrix, strict=True)
        for given, percent in zip(published.source(table)[1], row, strict=True)
    ]
    notes = [f"Tables 2 to 6: {published.CASALE}.", f"Tables I to III: {published.SEDAAGHI}."]
    return Table(
        "The papers' confusion tables",
        ["table", "true", "predicted", "percent"],
        rows,
        notes,
        caveats=["published"],
    )


def components(evidence: Evidence) -> Table:
    chosen = {family: published.COMPONENTS[family] for family in FAMILIES}
    rows: list[list[Cell]] = [[family, *own, len(" ".join(own).split())] for family, own in chosen.items()]
    columns = ["family", "static", "delta", "delta2", "count"]
    return Table(
        "The 48 components of the paper's Table 1",
        columns,
        rows,
        [f"{published.CASALE}."],
        caveats=["published"],
    )


def beside_published(evidence: Evidence) -> Table:
    corpus = evidence.corpus
    rows: list[list[Cell]] = []
    is_susas = (
        corpus.format == "susas"
        and not corpus.synthetic
        and set(evidence.design.label_names) == set(published.SUSAS_LABELS)
    )
    may_be_des = (
        set(evidence.design.label_names) == set(published.DES_LABELS)
        and corpus.n_speakers == 4
        and corpus.format not in ("ravdess", "savee")
    )
    for table, system in published.PAPER_TABLES.items():
        if system in evidence.results:
            matrix = published.CONFUSIONS[table]
            theirs = sum(row[label] for label, row in enumerate(matrix)) / len(matrix)
            same = ("by its names" if is_susas else "no") if table.isdigit() else ("unknown" if may_be_des else "no")
            rows.append(
                [
                    table,
                    system,
                    uar(evidence.counts(system)),
                    theirs,
                    "SUSAS" if table.isdigit() else "DES",
                    same,
                ]
            )
    statement = (
        f"This corpus, {corpus.name}, is not the papers' (SUSAS and DES), so the figures cannot be compared directly."
    )
    if is_susas:
        statement = "By its file names this corpus is SUSAS, the first paper's. It is not DES, the second paper's."
    elif may_be_des:
        statement = "This corpus is not SUSAS. It has the labels and the four speakers of DES, but may not be DES."
    columns = ["table", "system", "uar", "published_uar", "published_on", "same_corpus"]
    return Table("Our UAR beside the published one, on the papers' splits", columns, rows, [statement])
