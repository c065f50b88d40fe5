"""Casale, Russo and Serrano 2007: 462 frame components, a genetic algorithm that chooses among them, and HMMs."""

from vocalsift.papers.casale import components, figures, pairwise
from vocalsift.papers.confusions import confusions_of
from vocalsift.report.definitions import FigureDefinition, TableDefinition, comparing

# The system whose confusions each table shows, by the table's number.
SYSTEM_OF_TABLE = {"2": "hmm-mfcc", "3": "hmm-pitch", "4": "hmm-teo", "5": "hmm-ga-static", "6": "hmm-ga"}
_WITH_GA = comparing("hmm-ga")

TABLES = {
    "table1": TableDefinition(components.chosen, _WITH_GA),
    "table2": confusions_of(SYSTEM_OF_TABLE["2"], against_neutral=True),
    "table3": confusions_of(SYSTEM_OF_TABLE["3"], against_neutral=True),
    "table4": confusions_of(SYSTEM_OF_TABLE["4"], against_neutral=True),
    "table5": confusions_of(SYSTEM_OF_TABLE["5"], against_neutral=True),
    "table6": confusions_of(SYSTEM_OF_TABLE["6"], against_neutral=True),
    "pairwise_text_dependent": TableDefinition(
        lambda study: pairwise.text_dependent(study, SYSTEM_OF_TABLE.values()), _WITH_GA
    ),
    "pairwise_text_independent": TableDefinition(
        lambda study: pairwise.text_independent(study, SYSTEM_OF_TABLE.values()), _WITH_GA
    ),
    "published_components": TableDefinition(components.published, _WITH_GA),
    "generations": TableDefinition(components.generations, _WITH_GA),
    "searches": TableDefinition(components.searches, _WITH_GA, is_heavy=True),
    "uar_by_m": TableDefinition(
        components.uar_by_m, lambda study: _WITH_GA(study) and bool(study.settings.selection.m_sweep)
    ),
    "stability": TableDefinition(components.stability, _WITH_GA),
}
FIGURES = {
    "fig4": FigureDefinition("generations", figures.generations),
    "fig5": FigureDefinition("pairwise_text_dependent", figures.pairwise),
    "fig6": FigureDefinition("pairwise_text_independent", figures.pairwise),
    "searches": FigureDefinition("searches", figures.searches),
    "uar_by_m": FigureDefinition("uar_by_m", figures.uar_by_m),
    "stability": FigureDefinition("stability", figures.stability),
}
