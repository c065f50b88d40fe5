"""Keep `results/` from growing without bound, by deleting what newer results have replaced.

A file is deleted only if it has a result's folder and a result's name, which is 16 hexadecimal digits.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vocalsift.base.files import KEY
from vocalsift.pipeline.folder import delete
from vocalsift.pipeline.paths import benchmark_of, log_of
from vocalsift.results.cache import RESULTS, Result

# The number of earlier versions that are kept of each result, so that going back to a setting costs nothing.
EARLIER_SMALL, EARLIER_LARGE = 8, 1


def prune(results: Iterable[Result[Any]], corpus_file: Path) -> None:
    """`results` and `corpus_file` are current, and stay."""
    current = defaultdict(set, {corpus_file.parent: {corpus_file}})
    for result in results:
        current[result.folder].add(RESULTS / result.path)
    replaced = [*_outdated(RESULTS.glob(f"scans/{KEY}.scan")), *_outdated(RESULTS.glob(f"scans/{KEY}.companion"))]
    replaced += [file for corpus in _outdated(RESULTS.glob(f"synthetic/{KEY}")) for file in corpus.rglob("*.sph")]
    for folder, paths in current.items():
        if not all(map(Path.exists, paths)):
            continue
        name, keys = KEY + min(paths).suffix, {path.parent for path in paths}
        if folder in keys:
            replaced += _outdated({*folder.glob(name)} - paths)
        else:  # the current shards have taken what they need from the others under their key
            outdated = _outdated({*folder.glob(KEY)} - keys, EARLIER_LARGE)
            replaced += {shard for key in [*keys, *outdated] for shard in key.glob(name)} - paths
    delete(Path(file) for path in replaced for file in (path, log_of(path), benchmark_of(path)))


def _outdated(versions: Iterable[Path], kept: int = EARLIER_SMALL) -> list[Path]:
    return sorted(versions, key=lambda path: -path.stat().st_mtime_ns)[kept:]
