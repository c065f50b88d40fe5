"""Importing this draws one small figure, so that jobs forked afterwards find matplotlib and its fonts loaded."""

import pandas as pd

from vocalsift.report.figures.canvas import new_figure, rendered
from vocalsift.report.table import Table

rendered(lambda: new_figure("vocalsift", 1, 1)[0], Table("", pd.DataFrame()), ["png", "svg"])
