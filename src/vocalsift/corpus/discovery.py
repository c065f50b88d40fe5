"""Choose a reader for a corpus and list its recordings. No audio is opened, so this is quick."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath

from vocalsift.base.errors import Refusal, listing
from vocalsift.base.files import shown
from vocalsift.corpus.emotions import EMOTIONS
from vocalsift.corpus.labelling import settle_names
from vocalsift.corpus.problems import Problem
from vocalsift.corpus.readers import (
    audformat,
    crema_d,
    emodb,
    folders,
    kaldi,
    pattern,
    ravdess,
    savee,
    susas,
    table,
    tess,
)
from vocalsift.corpus.recordings import LOSSY, Listing, Name, Recording, audio_files
from vocalsift.settings.corpus import CorpusOptions, Source

NAMINGS: dict[str, Callable[[PurePath], Name | None]] = {
    "susas": susas.parse,
    "emodb": emodb.parse,
    "ravdess": ravdess.parse,
    "crema-d": crema_d.parse,
    "tess": tess.parse,
    "savee": savee.parse,
}
DESCRIBED = {"audformat": audformat, "kaldi": kaldi, "table": table}
FORMATS = [*NAMINGS, "folders", *DESCRIBED]
# A convention fits a folder if it reads this share of the names.
FITTING_SHARE = 0.1


def list_corpora(options: CorpusOptions, corpora: Mapping[str, Source], target: str) -> Listing:
    """Return the recordings of the one corpus in `options`, or else of all `corpora`."""
    if not corpora:
        return list_corpus(options.path, options)
    parts = {
        name: list_corpus(source.path, options.model_copy(update=source.model_dump(exclude_unset=True)))
        for name, source in corpora.items()
    }
    shared = set.intersection(*(set(part.labels) for part in parts.values()))
    found = Listing("several", labels=options.labels or sorted(shared))
    for name, part in parts.items():
        found.problems += part.problems
        found.recordings += [
            replace(r, corpus=name, file=f"{name}/{r.file}", speaker=f"{name}/{r.speaker}", text=f"{name}/{r.text}")
            for r in part.recordings
            if r.label in found.labels
        ]
    return found


def list_corpus(path: str | Path, options: CorpusOptions) -> Listing:
    """Return the recordings at `path` that `options` keep, with whatever is wrong in their description."""
    root = Path(path).expanduser().resolve()
    if not root.exists():
        raise Refusal(
            f"The corpus {path} does not exist. corpus.path takes a folder or a table, relative to where you run."
        )
    try:
        found = _read(root, options)
    except OSError as error:
        raise Refusal(f"{error.filename} cannot be read: {error.strerror}.") from None
    found = settle_names(found, options)
    found.problems = list(map(Problem, found.problems))
    return found


def _read(root: Path, options: CorpusOptions) -> Listing:
    chosen = "pattern" if options.pattern else options.format
    if chosen == "auto":
        chosen = next((name for name, reader in DESCRIBED.items() if reader.recognises(root)), chosen)
    if chosen in DESCRIBED:
        return DESCRIBED[chosen].read(root)
    if not root.is_dir():
        raise Refusal(f"{root} is a file, but the format {chosen} reads a folder.")
    files = audio_files(root)
    paths = [root / file for file in files]
    if chosen == "auto":
        chosen = _convention(root, paths) or ("table" if table.tables_in(root) else "folders")
        if chosen == "table":
            return table.read(root)
    if not files:
        raise Refusal(f"{root} holds no audio files.")
    if options.pattern:
        names = [pattern.parse(options.pattern, file) for file in files]
    elif chosen == "folders":
        depth = folders.label_depth(files)
        names = [None if depth is None else folders.parse(depth, file) for file in files]
    else:
        names = list(map(NAMINGS[chosen], paths))
    if not any(names):
        tried = (
            "no known naming, table or folders"
            if options.format == "auto" and not options.pattern
            else f"no {chosen} name"
        )
        raise Refusal(
            f"{root} gives its labels by {tried} (its first file is {files[0]}). Sort the files into one folder per "
            "label, list them in a CSV with file and label columns, or set corpus.pattern."
        )
    if options.format == "auto" and chosen in NAMINGS:
        _refuse_disagreement(chosen, files, names)
    return _listed(chosen, files, paths, names)


def _convention(root: Path, paths: list[Path]) -> str | None:
    """Return the one naming convention that fits. The share is taken on an even sample, for speed."""
    sample = paths[:: len(paths) // 500 + 1]
    matches = {name: [path for path in sample if parse(path)] for name, parse in NAMINGS.items()}
    fitting = [name for name, found in matches.items() if found and len(found) >= FITTING_SHARE * len(sample)]
    if len(fitting) > 1:
        examples = [f"{name}, as in {matches[name][0].relative_to(root)}" for name in fitting]
        raise Refusal(
            listing(
                f"{root} mixes naming conventions. Set corpus.format, or name one corpus's own folder:",
                examples,
            )
        )
    return fitting[0] if fitting else None


def _refuse_disagreement(convention: str, files: list[PurePath], names: list[Name | None]) -> None:
    clashes = [
        f"{file}: its name says {name.label}"
        for file, name in zip(files, names, strict=True)
        if name and name.label in EMOTIONS and EMOTIONS.get(file.parent.name.strip().lower(), name.label) != name.label
    ]
    if clashes:
        heading = f"Folder and file name disagree on the label. Set corpus.format to folders or {convention}:"
        raise Refusal(listing(heading, clashes))


def _listed(chosen: str, files: list[PurePath], paths: list[Path], names: list[Name | None]) -> Listing:
    found = Listing(chosen)
    lossless = {(file.stem, name) for file, name in zip(files, names, strict=True) if file.suffix.lower() not in LOSSY}
    for file, path, name in zip(files, paths, names, strict=True):
        title = shown(file.as_posix())
        if title != file.as_posix():
            found.problems.append(f"{title}: its name is not UTF-8; rename it")
        elif name is None or name.unused:
            found.skipped.append((title, name.unused if name else f"its name does not fit the format {chosen}"))
        elif chosen in NAMINGS and file.suffix.lower() in LOSSY and (file.stem, name) in lossless:
            found.skipped.append((title, "a compressed copy of another file"))
        else:
            found.recordings.append(
                Recording(title, str(path), name.label, name.speaker, name.text, name.take, name.domain)
            )
    if chosen == "folders":
        found.notes.append(
            "Folders give labels only. To test on unseen speakers, name them with corpus.pattern or a table."
        )
    return found
