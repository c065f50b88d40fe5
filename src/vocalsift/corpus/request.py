"""What a reader is asked: a corpus's place and settings, and the files that lie there."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.recordings import all_files, bare, is_recording, printable, stem_of, tidy_file
from vocalsift.settings.corpus import Source


def corpus_path(source: Source) -> Path:
    if source.path is None:
        raise Refusal("It has no path. Give its folder or table.")
    path = Path(source.path).expanduser().absolute()
    if not path.exists():
        raise Refusal(
            f"The corpus {source.path} does not exist. "
            "corpus.path takes a folder or a table, relative to where you run."
        )
    # A table may be a link into a cache, as Hugging Face's are. Its files lie beside the link.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


@dataclass
class Request:
    path: Path  # a folder or a table
    source: Source
    target: str
    labels: Sequence[str] = ()  # those to keep
    among_several: bool = False

    def __post_init__(self) -> None:
        self.is_folder = self.path.is_dir()
        self.folder = self.path if self.is_folder else self.path.parent
        self.chosen = self.source.columns  # the column for each role, where the settings name one
        turns = self.source.turns or []
        self.turns = [turns] if isinstance(turns, str) else turns

    @cached_property
    def files(self) -> list[str]:
        """Everything in the folder, by its relative path."""
        return all_files(self.folder)

    @cached_property
    def all_recordings(self) -> list[str]:
        return list(filter(is_recording, self.files))

    @cached_property
    def recordings(self) -> list[str]:
        """The recordings that `corpus.exclude` does not leave out."""
        return [file for file in self.all_recordings if not self.excludes(file)]

    @cached_property
    def audio(self) -> list[Path]:
        """The folders that `corpus.audio` may mean."""
        return self.resolve("corpus.audio", self.source.audio) if self.source.audio else []

    @cached_property
    def media(self) -> "Request":
        """The same request for the folder that holds the recordings."""
        return replace(self, path=self.audio[0]) if self.audio else self

    def matching(self, pattern: re.Pattern[str]) -> list[str]:
        """Return the files of the corpus that fit `pattern`. A corpus that is given as one file has no others."""
        files = self.files if self.is_folder else [self.path.name]
        return [file for file in filter(pattern.fullmatch, files) if not self.excludes(file)]

    def lacking(self, what: str) -> Refusal:
        return Refusal(f"The format {self.source.format} needs {what}, which {self.path} lacks.")

    def listing(self, format: str, files: list[str] | None = None) -> Listing:
        """Return a row for each of `files` in the folder, or by default for each recording."""
        files = self.recordings if files is None else files
        return Listing.of(format, {"file": list(map(printable, files)), "path": [f"{self.folder}/{f}" for f in files]})

    def resolve(self, setting: str, name: str) -> list[Path]:
        """Return what exists of that `name` in the corpus's folder, and then in the working folder."""
        given = Path(name).expanduser()
        if found := [path.absolute() for path in (self.folder / given, given) if path.exists()]:
            return found
        raise Refusal(f"{setting}: there is no {name} in {self.folder}, nor where you run.")

    def excludes(self, file: str) -> bool:
        return any(excluded_by(glob, file) for glob in self.source.exclude)


def excluded_by(glob: str, file: str) -> bool:
    """Whether `glob` is or matches the file, with or without its folders and suffix, or a folder above it."""
    glob, parts = tidy_file(glob).rstrip("/"), file.split("/")
    above = ["/".join(parts[:depth]) for depth in range(2, len(parts))]
    names = {file, bare(file), stem_of(file), *parts, *above}
    return glob in names or bool(fnmatch.filter(names, glob))
