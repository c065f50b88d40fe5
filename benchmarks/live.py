"""`vocalsift listen` and `Model.predict` as a service would use them, on sentences of nemo with pauses."""

import json
import os
import subprocess
import sys

import numpy as np

from benchmarks import inputs
from benchmarks.timing import scratch
from vocalsift import Model

COLUMNS = ["Work", "Result"]
RATE = 16000
BLOCK = RATE // 100

# A child of this large process would inherit its peak memory, so a small one stands between them.
LISTEN = """
import os, resource, subprocess, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
listen = [sys.executable, "-m", "vocalsift", "listen", "arousal", "--rate", "16000"]
subprocess.run(listen, stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
PREDICT = """
import json, sys, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from vocalsift import Model

model, sentences = Model("arousal"), list(np.load(sys.argv[1]).values())
model.predict(sentences[0], 16000)

def seconds(threads):
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda samples: model.predict(samples, 16000), sentences))
    return time.perf_counter() - start

print(json.dumps([min(seconds(threads) for _ in range(3)) for threads in (1, 8)]))
"""


def talk(sentences):
    """Return the sentences, with 0.3 to 1.5 seconds of faint noise after each, as 16-bit samples."""
    rng = np.random.default_rng(0)
    pauses = (rng.normal(0, 3e-4, round(RATE * rng.uniform(0.3, 1.5))) for _ in sentences)
    joined = np.concatenate([part for pair in zip(sentences, pauses, strict=True) for part in pair])
    return (32767 * np.clip(joined, -1, 1)).astype("<i2")


def listening(samples):
    """Return the CPU seconds, start-up included, and the megabytes."""
    printed = subprocess.check_output([sys.executable, "-c", LISTEN], input=samples.tobytes())
    return map(float, printed.split())


def delays(samples):
    """Return the seconds of audio from each phrase's last sound to its line, when blocks of 10 ms arrive."""
    stream = Model("arousal").stream(RATE)
    return [
        (first + BLOCK) / RATE - phrase.end
        for first in range(0, len(samples), BLOCK)
        for phrase in stream.feed(samples[first : first + BLOCK])
    ]


def predicting(file, *, one_blas_thread):
    """Return the seconds from 1 and from 8 threads."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    printed = subprocess.check_output(
        [sys.executable, "-c", PREDICT, file], env=os.environ if one_blas_thread else environment
    )
    return json.loads(printed)


def rows():
    sentences = inputs.signals("nemo")[::5]
    samples = talk(sentences)
    waits = delays(samples)
    for repeats in (1, 6):
        audio = repeats * len(samples) / RATE
        seconds, megabytes = listening(np.tile(samples, repeats))
        yield [
            f"`listen arousal`, {audio / 60:.0f} minutes, 1 core",
            f"{audio / seconds:.0f}× real time, {megabytes:.0f} MB",
        ]
    median, late, latest = np.quantile(waits, [0.5, 0.95, 1])
    yield [
        "From a phrase's last sound to its line",
        f"{median:.2f} s; 95% within {late:.2f} s, all within {latest:.2f} s",
    ]
    with scratch() as folder:
        np.savez(folder / "sentences.npz", *sentences[::2])
        default, limited = (predicting(folder / "sentences.npz", one_blas_thread=one) for one in (False, True))
    for threads, own, beside in zip(("1 thread", "8 threads"), default, limited, strict=True):
        yield [f"`Model.predict` from {threads}, beside the same with one BLAS thread", f"{own / beside:.2f}× the time"]
