"""Every table and figure. To add a module of them, list it here."""

from vocalsift.papers import casale, comparison, sedaaghi
from vocalsift.report.definitions import FigureDefinition, TableDefinition
from vocalsift.report.tables import comparisons, corpus, errors, transfer

_MODULES = [comparisons, errors, transfer, corpus, casale, sedaaghi, comparison]

TABLES: dict[str, TableDefinition] = {name: table for module in _MODULES for name, table in module.TABLES.items()}
FIGURES: dict[str, FigureDefinition] = {name: figure for module in _MODULES for name, figure in module.FIGURES.items()}
