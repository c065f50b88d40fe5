import itertools
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocalsift.base.parallel import Workers, available_cores, batched


@given(st.lists(st.integers(0, 9)), st.integers(1, 20), st.none() | st.integers(1, 5))
def test_a_batch_ends_as_soon_as_it_is_large_enough(sizes, enough, most):
    batches = list(batched(sizes, float, enough, most))
    assert list(itertools.chain(*batches)) == sizes
    assert all(batch and sum(batch[:-1]) < enough and len(batch) <= (most or len(sizes)) for batch in batches)
    assert all(sum(batch) >= enough or len(batch) == most for batch in batches[:-1])


@pytest.mark.parametrize("may_fork", [False, True])
def test_workers_keep_the_order_and_do_not_read_an_endless_input_to_its_end(may_fork):
    squares = Workers(2).map(lambda number: number**2, itertools.count(), may_fork=may_fork)
    assert list(itertools.islice(squares, 30)) == [number**2 for number in range(30)]


@pytest.mark.skipif(sys.platform != "linux" or available_cores() < 2, reason="it would use threads")
@pytest.mark.parametrize(
    ("before", "in_the_parent"),
    [
        ("pass", "1 0 0 0 0 0"),
        ("import numpy, pyarrow", "1 0 0 0 0 0"),
        ("threading.Thread(target=threading.Event().wait, daemon=True).start()", "1 1 1 1 1 1"),
    ],
)
def test_all_but_the_first_item_go_to_forks_unless_python_has_other_threads(before, in_the_parent, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    code = f"import os, threading; from vocalsift.base.parallel import Workers; {before}\n"
    code += "print(*Workers(2).map(lambda _, own=os.getpid(): int(os.getpid() == own), range(6), may_fork=True))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == in_the_parent


OVERLAPPING_CALLERS = """
import threading, numpy, threadpoolctl
from vocalsift.base.threads import one_blas_thread

def show():
    print(threadpoolctl.threadpool_info()[0]["num_threads"])

def stay():
    with one_blas_thread():
        has_entered.set()
        may_leave.wait()

has_entered, may_leave, other = threading.Event(), threading.Event(), threading.Thread(target=stay)
with one_blas_thread():
    other.start()
    has_entered.wait()
show()
may_leave.set()
other.join()
show()
"""


@pytest.mark.skipif(sys.platform != "linux" or available_cores() < 2, reason="BLAS has one thread, or hides them")
def test_blas_gets_its_threads_back_when_the_last_caller_leaves(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert subprocess.check_output([sys.executable, "-c", OVERLAPPING_CALLERS], text=True).split() == ["1", "2"]
