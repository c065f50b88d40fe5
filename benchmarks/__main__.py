"""python -m benchmarks [speed] [interfaces] [growth] [accuracy]: print Markdown tables. The default is speed.

VOCALSIFT_CORPORA names a folder that holds emodb4 and ravdess12, which docs/results.md describes.
"""

import sys
from importlib import import_module

from vocalsift.base.threads import use_one_blas_thread

use_one_blas_thread()
for name in sys.argv[1:] or ["speed"]:
    module = import_module(f"benchmarks.{name}")
    print(f"\n| {' | '.join(module.COLUMNS)} |\n|{'---|' * len(module.COLUMNS)}")
    for row in module.rows():
        print(f"| {' | '.join(row)} |", flush=True)
