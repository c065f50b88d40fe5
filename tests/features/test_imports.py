import subprocess
import sys

PROGRAM = """
import sys, numpy as np, vocalsift
tone = np.sin(np.arange(8000) / 10) / 2
for features in ("frame", "utterance", "acoustic", "voice"):
    getattr(vocalsift, f"{features}_features")(tone, 16000)
print(*{"scipy.fft", "scipy.linalg"} & set(sys.modules))
"""


def test_once_compiled_the_features_import_none_of_scipys_slow_packages():
    for _ in range(2):
        finished = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert finished.stdout.split() == []
