"""`vocalsift check` and `vocalsift init`."""

from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.files import write_text
from vocalsift.base.parallel import Workers, available_cores
from vocalsift.config import load_settings, render
from vocalsift.corpus.discovery import list_corpus
from vocalsift.corpus.recordings import MAIN, Listing
from vocalsift.evaluation.inspection import describe, inspect
from vocalsift.evaluation.protocols import NAMED, UNSEEN_SPEAKERS
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.planning.corpus_jobs import refuse_to_work_inside
from vocalsift.report.formats import to_plain
from vocalsift.report.tables.corpus import counts_by_speaker
from vocalsift.settings import Settings

CONFIG = Path("config.yaml")


def _overrides(corpus: str | None, format_: str | None, pattern: str | None) -> dict[str, dict[str, str]]:
    return {
        "corpus": {
            key: value for key, value in {"path": corpus, "format": format_, "pattern": pattern}.items() if value
        }
    }


def _report(found: Listing, settings: Settings) -> CorpusSummary:
    workers = Workers(available_cores(), "Checking")
    utterances, summary = inspect(found, settings.corpus, settings.folds, settings.protocol, workers, {})
    print(describe(summary), end="\n\n")
    print(to_plain(counts_by_speaker([u for u in utterances if u.domain == MAIN], summary.labels[MAIN])))
    for protocol in NAMED:
        obstacle = summary.support[MAIN].obstacles.get(protocol)
        print(f"{protocol}: {f'not possible, as {obstacle}' if obstacle else 'possible'}")
    return summary


def check_corpus(corpus: str | None, format_: str | None, pattern: str | None) -> None:
    own = load_settings([CONFIG]).corpus.path
    if not (path := corpus or own):
        raise Refusal("Name a corpus: a folder of recordings, or a table.")
    same = own is not None and Path(own).expanduser().resolve() == Path(path).expanduser().resolve()
    settings = load_settings([CONFIG] if same else [], _overrides(path, format_, pattern))
    _report(list_corpus(path, settings.corpus), settings)
    print("No problems found.")


def initialise(corpus: str | None, force: bool, format_: str | None, pattern: str | None) -> None:
    if CONFIG.exists() and not force:
        raise Refusal("config.yaml exists already. Edit it, work in a new folder, or pass --force.")
    settings = load_settings([], _overrides(corpus, format_, pattern))
    if corpus:
        found = list_corpus(corpus, settings.corpus)
        refuse_to_work_inside(corpus, found)
        protocol, reason = _suitable_protocol(_report(found, settings))
        print(f"\nChose the protocol {protocol}: {reason}.")
        settings = settings.model_copy(update={"protocol": protocol})
    if CONFIG.exists():
        CONFIG.replace("config.yaml.bak")
    write_text(CONFIG, render(settings))
    print("Wrote config.yaml. Next: vocalsift run")


def _suitable_protocol(summary: CorpusSummary) -> tuple[str, str]:
    obstacles = summary.support[MAIN].obstacles
    if UNSEEN_SPEAKERS not in obstacles:
        return (
            UNSEEN_SPEAKERS,
            "the corpus has speakers to hold out, which tells how a system does on new ones",
        )
    if "text-independent" not in obstacles:
        return (
            "text-independent",
            f"speakers cannot be held out ({obstacles[UNSEEN_SPEAKERS]}), but texts can",
        )
    return (
        "holdout",
        f"neither speakers nor texts can be held out ({obstacles[UNSEEN_SPEAKERS]}), so utterances are split at random",
    )
