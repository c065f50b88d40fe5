"""What `corpus.format` and `corpus.pattern` may be."""

from vocalsift.corpus.discovery import FORMATS
from vocalsift.corpus.readers.pattern import pattern_problem

__all__ = ["FORMATS", "pattern_problem"]
