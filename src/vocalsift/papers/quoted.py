"""The two papers, and the figures quoted from them. Nothing in their CSV files was computed by this project."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd


class Paper(NamedTuple):
    folder: str  # that holds its CSV files
    citation: str
    systems: dict[str, str]  # the system whose confusions each table shows, by the table's number

    def read(self, name: str, **options: Any) -> pd.DataFrame:
        return pd.read_csv(Path(__file__).with_name(self.folder) / name, keep_default_na=False, **options)

    @property
    def confusions(self) -> pd.DataFrame:
        """Percentages, indexed by table and true label, with a column for each predicted label."""
        return self.read("confusions.csv", dtype={"table": str}).set_index(["table", "true"])


CASALE = Paper(
    "casale",
    "Casale, Russo and Serrano, Speech Communication 49, 2007, on SUSAS",
    {"2": "hmm-mfcc", "3": "hmm-pitch", "4": "hmm-teo", "5": "hmm-ga-static", "6": "hmm-ga"},
)
# Its Table I is of listeners.
SEDAAGHI = Paper(
    "sedaaghi",
    "Sedaaghi, Kotropoulos and Ververidis, 2007, on the Danish Emotional Speech corpus (DES)",
    {"II": "bayes-sffs", "III": "bayes-ga-sffs"},
)
SYSTEM_OF_TABLE = CASALE.systems | SEDAAGHI.systems
