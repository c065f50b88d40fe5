"""Every table and figure. To add a module of them, list it here."""

from vocalsift.papers import casale, comparison, sedaaghi
from vocalsift.report.definitions import FigureDefinition, TableDefinition
from vocalsift.report.tables import comparisons, corpus, errors, groups, listeners, quality, suspects, transfer, voice

_MODULES = [
    comparisons,
    listeners,
    transfer,
    groups,
    voice,
    errors,
    quality,
    suspects,
    corpus,
    casale,
    sedaaghi,
    comparison,
]

TABLES: dict[str, TableDefinition] = {name: table for module in _MODULES for name, table in module.TABLES.items()}
FIGURES: dict[str, FigureDefinition] = {name: figure for module in _MODULES for name, figure in module.FIGURES.items()}
