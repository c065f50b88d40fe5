"""The features of some utterances. A dataset holds no labels."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray, slices_of

ROWS_AT_ONCE = 1024
FRAMES, OUTLINE = "frames", "outline"

Transform = Callable[[FloatArray], FloatArray]
Reader = Callable[[int], FloatArray]


@dataclass(frozen=True)
class Adaptation:
    """A transform for each speaker, fitted to that speaker's reference recordings without their labels."""

    fit: Callable[[str, Iterable[FloatArray]], Transform]  # to the name of a feature set, and its references
    references: Mapping[int, "Dataset"]  # by speaker
    _fitted: dict[tuple[str, int], Transform] = field(default_factory=dict)

    def transform(self, name: str, speaker: int, prepare: Transform | None = None) -> Transform:
        if prepare is not None:
            return self.fit(name, map(prepare, self.references[speaker].blocks(name)))
        if (name, speaker) not in self._fitted:
            self._fitted[name, speaker] = self.fit(name, self.references[speaker].blocks(name))
        return self._fitted[name, speaker]


@dataclass(frozen=True)
class Dataset:
    """`readers` give each feature set's array for a number in `rows`. All methods take positions within `rows`."""

    readers: Mapping[str, Reader]
    rows: IntArray
    speakers: IntArray
    adaptation: Adaptation | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: IntArray) -> "Dataset":
        return replace(self, rows=self.rows[positions], speakers=self.speakers[positions])

    def narrowed(self, name: str, columns: IntArray) -> "Dataset":
        """Keep only these columns of one feature set."""
        read, adaptation = self.readers[name], self.adaptation
        if adaptation:
            references = {speaker: own.narrowed(name, columns) for speaker, own in adaptation.references.items()}
            adaptation = Adaptation(adaptation.fit, references)
        return replace(self, readers={**self.readers, name: lambda row: read(row)[columns]}, adaptation=adaptation)

    def blocks(self, name: str) -> Iterator[FloatArray]:
        """Yield each utterance's features as they were extracted, with a vector as one row."""
        return (np.atleast_2d(self.readers[name](row)) for row in self.rows.tolist())

    def sequences(self, components: IntArray | None = None) -> Iterator[FloatArray]:
        """Yield each utterance's frames, with only these components if any are given."""
        for frames, speaker in zip(self.blocks(FRAMES), self.speakers.tolist(), strict=True):
            if self.adaptation:
                frames = self.adaptation.transform(FRAMES, speaker)(frames).astype(np.float32)
            yield frames if components is None else frames.take(components, axis=1)

    def unadapted(self, name: str) -> FloatArray:
        return np.array([self.readers[name](row) for row in self.rows.tolist()])

    def vectors(self, name: str, prepare: Transform | None = None) -> FloatArray:
        """Return one row for each utterance. `prepare` comes before any adaptation to the speaker."""
        vectors = self.unadapted(name) if prepare is None else prepare(self.unadapted(name))
        if self.adaptation:
            for speaker in np.unique(self.speakers).tolist():
                own = self.speakers == speaker
                vectors[own] = self.adaptation.transform(name, speaker, prepare)(vectors[own])
        return vectors

    def side_by_side(self, names: Iterable[str]) -> FloatArray:
        parts = [self.vectors(name) for name in names]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def in_outline(self) -> "Dataset":
        """Return one unadapted vector for each utterance, as the set `OUTLINE`: the last feature set, or its mean."""
        *_, read = self.readers.values()

        def outline(row: int) -> FloatArray:
            features = read(row)
            return features if features.ndim == 1 else features.mean(axis=0)

        return Dataset({OUTLINE: outline}, self.rows, self.speakers)

    def in_parts(self) -> Iterator["Dataset"]:
        """Yield a few utterances at a time, which bounds memory."""
        return map(self.take, slices_of(np.arange(len(self)), ROWS_AT_ONCE))


@dataclass(frozen=True)
class StackedVectors:
    """The vectors of equally long datasets one after another, read on request: a `models.examples.Vectors`."""

    datasets: list[Dataset]
    names: tuple[str, ...]  # the feature sets, side by side

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.datasets) * len(self.datasets[0]), self[np.arange(1)].shape[1]

    def __getitem__(self, rows: IntArray) -> FloatArray:
        sources, positions = np.divmod(rows, len(self.datasets[0]))
        parts = [self.datasets[source].take(positions[sources == source]) for source in np.unique(sources)]
        stacked = np.vstack([part.side_by_side(self.names) for part in parts])
        is_ordered = (np.diff(sources) >= 0).all()
        return stacked if is_ordered else stacked[np.argsort(np.argsort(sources, kind="stable"))]
