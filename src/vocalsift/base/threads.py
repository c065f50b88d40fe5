"""The thread pools of the numerical libraries."""

import os


def use_one_blas_thread() -> None:
    """Call before numpy is imported. Our own threads share out the work, so their number changes no result."""
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
