"""python -m benchmarks [NAME ...]: print the Markdown table of each module of that name. The default is speed.

VOCALSIFT_CORPORA names a folder that holds the corpora that docs/results.md describes. The benchmarks of accuracy
keep their features in VOCALSIFT_BENCHMARK_CACHE, if that is set.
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
