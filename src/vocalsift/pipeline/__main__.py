"""`python -m vocalsift.pipeline STEP OUTPUT --threads N --log LOG`: one job, in a process of its own."""

import os
import sys

from vocalsift.base.threads import use_one_blas_thread

use_one_blas_thread()

from vocalsift.pipeline.folder import Record  # noqa: E402
from vocalsift.pipeline.jobs import parser, run_job  # noqa: E402

status = run_job(parser.parse_args(), Record.read())
sys.stderr.flush()
os._exit(status)  # every file is closed, and tearing down numba takes a tenth of a second
