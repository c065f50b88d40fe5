"""The command line. Each command imports its work only when it runs, which keeps the others quick."""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from vocalsift.base.errors import Refusal
from vocalsift.base.threads import use_one_blas_thread

PATH = click.Path(path_type=Path)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        use_one_blas_thread()
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when, say, `head` has read enough
        except (Refusal, OSError) as error:
            sys.exit(f"vocalsift: {error}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vocalsift", message="%(package)s %(version)s")
def main() -> None:
    """Recognise stress and emotion in speech.

    \b
    Example:
      vocalsift init ~/recordings
      vocalsift run
    """


@main.command()
@click.argument("corpus", required=False)
@click.option("--force", is_flag=True, help="Replace an existing config.yaml, keeping it as config.yaml.bak.")
@click.option("--format", "format_", metavar="NAME", help="The corpus's format, if it is not recognised.")
@click.option("--pattern", metavar="REGEX", help="Reads other file names, by its groups label, speaker and text.")
def init(corpus: str | None, force: bool, format_: str | None, pattern: str | None) -> None:
    """Write a commented config.yaml that suits CORPUS, a folder or a table.

    Without CORPUS it is set up for the built-in synthetic corpus.

    \b
    Example:
      vocalsift init ~/corpora/emodb
    """
    from vocalsift.commands.corpus import initialise

    initialise(corpus, force, format_, pattern)


@main.command()
@click.argument("corpus", required=False)
@click.option("--format", "format_", metavar="NAME", help="The corpus's format, if it is not recognised.")
@click.option("--pattern", metavar="REGEX", help="Reads other file names, by its groups label, speaker and text.")
def check(corpus: str | None, format_: str | None, pattern: str | None) -> None:
    """Count CORPUS by label and speaker, and list every problem in it.

    If ./config.yaml names the same corpus, or CORPUS is left out, its settings are used.

    \b
    Example:
      vocalsift check labels.csv
    """
    from vocalsift.commands.corpus import check_corpus

    check_corpus(corpus, format_, pattern)


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow here, with ./config.yaml laid over the defaults.

    ARGUMENTS are Snakemake's: targets, and options such as --cores or --dry-run. The default target is
    report.html, on all cores. `--profile slurm` runs it on a cluster.

    \b
    Example:
      vocalsift run tables/table6.csv --config protocol=speaker-independent
    """
    from vocalsift.pipeline.launching import workflow_folder

    folder, words = workflow_folder(), list(arguments)
    for place, (option, value) in enumerate(pairwise(arguments), 1):
        packaged = folder / "profiles" / Path(value).name
        if option in ("--profile", "--workflow-profile") and packaged.is_dir() and not Path(value).exists():
            words[place] = str(packaged)
    os.execv(
        sys.executable, [sys.executable, "-P", "-m", "snakemake", *words, "--snakefile", str(folder / "Snakefile")]
    )


@main.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option(
    "--set",
    "feature_set",
    type=click.Choice(["frames", "utterance"]),
    required=True,
    help="462 for each voiced frame, or 90 for each file.",
)
@click.option("-o", "--output", type=PATH, required=True, help="A .parquet or .csv file.")
def features(files: tuple[Path, ...], feature_set: str, output: Path) -> None:
    """Write named features of FILES, which may be folders.

    A file that cannot be used is reported while the rest are written, and the exit status is then 1.

    \b
    Example:
      vocalsift features takes/ --set utterance -o features.csv
    """
    from vocalsift.commands.features import write_features

    sys.exit(write_features(files, feature_set, output))


@main.command()
@click.argument("model", type=PATH)
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--timeline", is_flag=True, help="Label each segment of a long recording.")
@click.option("--length", default=2.0, show_default=True, help="Seconds in a segment.")
@click.option("--hop", default=1.0, show_default=True, help="Seconds from one segment to the next.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="A .csv file; for one file's timeline also .TextGrid, .png, .svg or .pdf.",
)
@click.option(
    "--reference",
    multiple=True,
    type=PATH,
    help="The speaker's recordings, for a model that standardises speakers. Repeatable.",
)
def predict(
    model: Path,
    files: tuple[Path, ...],
    timeline: bool,
    length: float,
    hop: float,
    output: Path | None,
    reference: tuple[Path, ...],
) -> None:
    """Label FILES, which may be folders, with a trained MODEL.

    Prints CSV: file, predicted, and a probability for each label. A file that cannot be labelled is
    reported while the rest are labelled, and the exit status is then 1.

    \b
    Example:
      vocalsift predict models/acoustic.npz new.wav
      vocalsift predict models/acoustic.npz talk.wav --timeline -o talk.TextGrid
    """
    from vocalsift.commands.predict import label_files

    sys.exit(label_files(model, files, {"length": length, "hop": hop} if timeline else None, output, reference))
