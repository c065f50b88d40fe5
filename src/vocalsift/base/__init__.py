"""What every layer stands on: refusals, digests, safe writing, threads and compiled kernels."""
