"""The command line. Each command imports its work only when it runs, which keeps the others quick."""

import gc
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from vocalsift.base.errors import Refusal
from vocalsift.base.files import shown
from vocalsift.base.threads import keep_freed_memory, use_one_blas_thread
from vocalsift.cli.output import tell
from vocalsift.cli.run import run

PATH = click.Path(path_type=Path)
FORMAT = click.option("--format", metavar="NAME", help="The corpus's format, if it is not recognised.")
PATTERN = click.option(
    "--pattern",
    metavar="REGEX",
    help="A regular expression for file names, with named groups such as label and speaker.",
)
FORCE = click.option(
    "--force", is_flag=True, help="If a file of yours has the output's name, rename it to NAME.bak and go on."
)
SEGMENTS = click.option(
    "--segments",
    type=PATH,
    metavar="TURNS",
    help="Give a row to each turn of this table, RTTM, TextGrid, ELAN file, or Whisper's SRT, VTT, TSV or JSON.",
)
TIER = click.option("--tier", metavar="NAME", help="The tiers that hold the turns. * stands for any text.")
CHANNEL = click.option("--channel", type=click.IntRange(min=1), metavar="N", help="Use this channel, counted from 1.")
ASSUME_SPEECH = click.option("--assume-speech", is_flag=True, help="Label every sound: skip voice activity detection.")
CORES = click.option("--cores", type=click.IntRange(min=1), metavar="N", help="Use this many cores.  [default: all]")
REFERENCE = click.option(
    "--reference",
    multiple=True,
    type=PATH,
    help="The speaker's recordings, for a model that adapts to speakers. Repeatable.",
)


@contextmanager
def _importing() -> Iterator[None]:
    """Importing makes many objects and no garbage, and collections meanwhile would take a tenth of a short command."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


class _Commands(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        # click wraps a summary that it is given, but truncates one that it takes from the docstring.
        cmd.short_help = (cmd.help or "").partition("\n")[0]
        super().add_command(cmd, name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        use_one_blas_thread()
        keep_freed_memory()
        if sys.stdout:
            sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        warnings.formatwarning = lambda message, *_, **__: f"{message}\n"  # without our file's name and line
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when, say, `head` has read enough
        except (Refusal, OSError) as error:
            sys.exit(shown(f"vocalsift: {error}"))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vocalsift", message="%(package)s %(version)s")
def main() -> None:
    """Speech emotion recognition, and measures of stress in the voice.

    \b
    Example:
      vocalsift predict my-recording.wav
      vocalsift init ~/recordings
      vocalsift run
    """


@main.command()
@click.argument("corpus", required=False)
@click.option("--force", is_flag=True, help="Replace an existing config.yaml, keeping it as config.yaml.bak.")
@FORMAT
@PATTERN
def init(corpus: str | None, force: bool, **options: Any) -> None:
    """Check a corpus and write a config.yaml for it.

    CORPUS is a folder or a table. Without it, the built-in synthetic corpus is used.

    \b
    Example:
      vocalsift init ~/corpora/emodb
    """
    from vocalsift.cli.check import Named, initialise

    initialise(Named(corpus, **options), force)


@main.command()
@click.argument("corpus", required=False)
@FORMAT
@PATTERN
def check(corpus: str | None, **options: Any) -> None:
    """Count a corpus by label and speaker, and list its problems.

    CORPUS is a folder or a table. If ./config.yaml names it too, or it is left out, those settings are used.

    \b
    Example:
      vocalsift check labels.csv
    """
    from vocalsift.cli.check import Named, check

    check(Named(corpus, **options))


main.add_command(run)


@main.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option(
    "--set",
    "set_name",
    type=click.Choice(["frames", "utterance", "acoustic", "voice", "embedding"]),
    required=True,
    help="frames has a row for each voiced frame, and the others one for each file, row or turn.",
)
@SEGMENTS
@TIER
@CHANNEL
@click.option("--assume-speech", is_flag=True, help="Take the voice measures of every sound, speech or not.")
@CORES
@click.option("-o", "--output", type=PATH, required=True, help="A .parquet or .csv file.")
@FORCE
def features(files: tuple[Path, ...], **options: Any) -> None:
    """Extract features or voice measures from recordings.

    FILES may be recordings, folders, or tables whose columns are then kept. A file that cannot be used is
    reported while the rest are written, and the exit status is then 1.

    \b
    Example:
      vocalsift features takes/ --set utterance -o features.csv
      vocalsift features sheet.csv --set voice -o measures.csv
      vocalsift features talk.wav --segments turns.rttm --set voice -o measures.csv
    """
    with _importing():
        from vocalsift.cli.features import write_features

    _work_through(files, "Extracting", write_features, **options)


@main.command()
@click.argument("arguments", nargs=-1, required=True, metavar="[MODEL] FILES...")
@click.option("--phrases", is_flag=True, help="Label each phrase: the speech between two pauses.")
@click.option("--timeline", is_flag=True, help="Label a sliding window.")
@click.option("--length", default=2.0, show_default=True, help="The length of the window, in seconds.")
@click.option("--hop", default=1.0, show_default=True, help="Seconds from one window to the next.")
@SEGMENTS
@TIER
@CHANNEL
@ASSUME_SPEECH
@REFERENCE
@CORES
@click.option("--json", "as_json", is_flag=True, help="Write JSON lines, also for files that get no label.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="A .csv or .jsonl file; for one file's timeline or phrases also .TextGrid, .png, .svg or .pdf.",
)
@FORCE
def predict(arguments: tuple[str, ...], **options: Any) -> None:
    """Label recordings with a pretrained model or your own.

    MODEL is emotion, arousal, valence or a model file. Without one, all three pretrained models are used. The
    first use of emotion or valence downloads 581 MB; arousal needs no download.

    FILES may be recordings, folders or tables. The output is CSV: file, predicted, and a probability for each
    label. A file that cannot be labelled is reported while the rest are labelled, and the exit status is then 1.

    \b
    Example:
      vocalsift predict new.wav
      vocalsift predict arousal talk.wav --timeline -o talk.png
      vocalsift predict models/acoustic.npz talk.wav --segments turns.rttm
    """
    with _importing():
        from vocalsift.cli.predict import model_and_paths, predict

    if options["timeline"] and (options["segments"] or options["phrases"]):
        raise Refusal(f"Choose either --timeline or {'--segments' if options['segments'] else '--phrases'}.")
    model, paths = model_and_paths(arguments)
    _work_through(paths, "Labelling", predict, model=model, **options)


def _work_through(paths: Sequence[Path], title: str, command: Callable[..., None], **options: Any) -> None:
    """Give the files to a command. The exit status is 1 if any of them failed."""
    from vocalsift.batch.inputs import gather

    segments, tier, channel, cores = map(options.pop, ["segments", "tier", "channel", "cores"])
    command(batch := gather(paths, tell, segments, tier, channel, cores, title), **options)
    sys.exit(1 if batch.failures else 0)


@main.command()
@click.argument("model", required=False)
@click.option("--rate", type=int, required=True, help="The input's sample rate in Hz, which raw samples do not state.")
@ASSUME_SPEECH
@REFERENCE
def listen(**options: Any) -> None:
    """Label live audio, phrase by phrase.

    This reads raw 16-bit mono samples from standard input, and prints a line of JSON as each phrase ends.

    MODEL is emotion, arousal, valence or a model file. Without one, all three pretrained models are used.

    \b
    Example:
      arecord -q -t raw -f S16_LE -r 16000 | vocalsift listen arousal --rate 16000
    """
    with _importing():
        from vocalsift.cli.listen import listen

    listen(**options)


@main.command()
@click.argument("model")
@click.argument("corpus")
@click.option("-o", "--output", type=PATH, help="A .csv file for the prediction for each recording.")
@click.option("--target", metavar="COLUMN", help="The column to score against.  [default: the model's target]")
@click.option("--new-speakers", is_flag=True, help="Treat speakers as new even if training speakers have their names.")
@FORMAT
@PATTERN
@FORCE
def evaluate(model: str, corpus: str, format: str | None, pattern: str | None, **options: Any) -> None:
    """Score a model on a labelled corpus.

    MODEL is emotion, arousal, valence or a model file. Its training recordings, and labels that it does not know,
    are named and left out. Its training speakers are scored separately. If ./config.yaml names the same corpus,
    its settings say how to read it.

    \b
    Example:
      vocalsift evaluate models/acoustic.npz ~/corpora/other -o decisions.csv
    """
    from vocalsift.cli.check import Named
    from vocalsift.cli.evaluate import evaluate

    evaluate(model, Named(corpus, format, pattern), **options)
