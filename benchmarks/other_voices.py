"""Lab studies with an interviewer, put together from actors whom the speaker embedding was not trained on.

Each actor of ravdess12 and nemo in turn is the interviewer of eight others, with a seed of its own. The participants
say six calm sentences in each phase. The interviewer says one calm sentence in the baseline and three agitated ones
in the task, and no sentence is used twice. The same study without the interviewer gives the true change in arousal.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import soxr

from benchmarks import inputs
from vocalsift.audio.conditions import transmission
from vocalsift.audio.signals import read_audio
from vocalsift.features.phrases import Detector, Phrase
from vocalsift.features.sets import Acoustic
from vocalsift.features.speakers.changes import cut_by_voice, pieces_of
from vocalsift.features.speakers.embedding import RATE, embed
from vocalsift.features.speakers.other_voices import find_other_voices
from vocalsift.inference.labeller import Labeller
from vocalsift.measurement import arousal
from vocalsift.speech.phrases import find_speech

COLUMNS = [
    "Corpus",
    "Recording",
    "Other voices",
    "Arousal added, mean (worst)",
    "Interviewer removed, % (worst)",
    "Participants lost, % (worst)",
    "Clear, weak, none",
]
CORPORA = ["ravdess12", "nemo"]
MOODS = {
    **dict.fromkeys(["neutral", "calm"], "calm"),
    **dict.fromkeys(["angry", "anger", "fearful", "fear", "happy", "happiness", "surprised"], "agitated"),
}
PARTICIPANTS, OWN_SENTENCES, EXAMPLES = 8, 6, 5
QUESTIONS = {"calm": 1, "agitated": 3}
NOISE = 1e-4
PAUSE = 2


class Design(NamedTuple):
    name: str
    rooms: int = 0  # how many different rooms and microphones the participants are recorded with
    rate: int = RATE
    task_mood: str = "calm"  # the participants'
    gap: float = 0.7  # seconds between two speakers' turns


DESIGNS = [
    Design("As recorded"),
    Design("In a room", rooms=1),
    Design("At 8 kHz", rate=8000),
    Design("Another room and microphone for each participant", rooms=PARTICIPANTS),
    Design("Participants agitated in the task too", task_mood="agitated"),
    Design("0.1 s between turns", gap=0.1),
]


class Phase(NamedTuple):
    """`speakers` is 0 in the participant's samples, 1 in the interviewer's, and `PAUSE` between sentences."""

    participant: int
    is_task: bool
    samples: np.ndarray
    speakers: np.ndarray


@cache
def sentences(corpus):
    """Return the files of each speaker, by mood."""
    files = defaultdict(lambda: defaultdict(list))
    for recording in inputs.recordings(corpus):
        files[recording.speaker][MOODS.get(recording.label, "other")].append(recording.path)
    return dict(sorted(files.items()))


@cache
def trimmed(file):
    samples = read_audio(file, RATE).signal[:]
    speech = find_speech(samples, RATE, arousal.model().settings.voicing)
    return samples[round(speech.start * RATE) : round(speech.end * RATE)]


def recorded(turns, design, participant, seed):
    """Return the samples of (file, is_interviewer) turns, and who speaks in each. The two sit in different places."""
    parts = [np.zeros(RATE // 2)]
    who = [np.full(RATE // 2, PAUSE, np.int8)]
    for (file, is_interviewer), (_, is_next) in zip(turns, [*turns[1:], turns[-1]], strict=True):
        gap = design.gap if is_interviewer != is_next else Design._field_defaults["gap"]
        parts.append(np.pad(trimmed(file), (0, round(gap * RATE))))
        who.append(np.where(np.arange(len(parts[-1])) < len(trimmed(file)), is_interviewer, PAUSE).astype(np.int8))
    samples, who = np.concatenate(parts), np.concatenate(who)
    if design.rooms:
        rng = np.random.default_rng([seed, participant % design.rooms])
        microphone, seconds = transmission.equaliser(RATE, rng), rng.uniform(0.3, 0.6)
        rooms = [transmission.synthetic_room(RATE, seconds, rng.uniform(0, 6), rng) for _ in range(2)]
        responses = [transmission.convolved(room / np.linalg.norm(room), microphone) for room in rooms]
        samples = sum(transmission.convolved(samples * (who == n), responses[n])[: len(who)] for n in range(2)) / 2
    samples = samples + np.random.default_rng(seed).normal(0, NOISE, len(samples))
    if design.rate != RATE:
        samples = soxr.resample(soxr.resample(samples, RATE, design.rate), design.rate, RATE)[: len(who)]
    return samples.astype(np.float32), who


def study(files, design, seed):
    """Return the phases with the interviewer, those without, and a recording of five more of their sentences."""
    rng = np.random.default_rng(seed)
    moods = ("calm", "agitated", "other")
    actors = [{mood: list(rng.permutation(own[mood])) for mood in moods} for own in files.values()]
    interviewer = actors.pop(seed % len(actors))
    with_interviewer, alone = [], []
    for number, participant in enumerate(rng.permutation(actors)[:PARTICIPANTS]):
        for is_task, (own_mood, mood) in enumerate([("calm", "calm"), (design.task_mood, "agitated")]):
            own = [(participant[own_mood].pop(), False) for _ in range(OWN_SENTENCES)]
            turns = list(own)
            for place in sorted(rng.choice(OWN_SENTENCES, QUESTIONS[mood], replace=False), reverse=True):
                turns.insert(place, (interviewer[mood].pop(), True))
            with_interviewer.append(Phase(number, bool(is_task), *recorded(turns, design, number, seed)))
            alone.append(Phase(number, bool(is_task), *recorded(own, design, number, seed)))
    spare = [(file, True) for file in (interviewer["calm"] + interviewer["other"])[:EXAMPLES]]
    return with_interviewer, alone, recorded(spare, design, 0, seed)[0]


def phrases_in(samples):
    model = arousal.model()
    return list(Detector(peak=model.description.peak).speech_in(samples, RATE, model.settings.voicing))


def analysed(phases):
    """Return each phrase with its phase and its pieces."""
    return [(phase, phrase, pieces_of(phrase.speech)) for phase in phases for phrase in phrases_in(phase.samples)]


def marked(phrases, examples=None, keep=False):
    """Return the evidence, and a table of the phrases as a lab study cuts and marks them."""
    counts = [len(pieces) for *_, pieces in phrases]
    found = find_other_voices(
        np.vstack([pieces["embedding"] for *_, pieces in phrases]),
        np.concatenate([pieces["seconds"] for *_, pieces in phrases]),
        np.repeat([phase.participant for phase, *_ in phrases], counts),
        examples,
    )
    rows, verdicts = [], np.split(found.is_other & (not keep), np.cumsum(counts)[:-1])
    for (phase, phrase, pieces), verdict in zip(phrases, verdicts, strict=True):
        for part, is_other in cut_by_voice(phrase.speech, pieces, verdict):
            is_whole = part.frames == phrase.speech.frames
            acoustic = phrase.acoustic if is_whole else Acoustic().extract(part, arousal.model().description.peak)
            speakers = phase.speakers[round(part.start * RATE) : round(part.end * RATE)]
            cut = Phrase(part.start, part.end, True, part, acoustic, phrase.turn)
            rows.append((phase.participant, phase.is_task, cut, is_other, *np.bincount(speakers, minlength=3)[:2]))
    columns = ["participant", "is_task", "phrase", "is_other", "own", "interviewer"]
    return None if keep else found.evidence, pd.DataFrame(rows, columns=columns)


def arousal_change(table):
    def of_phase(phrases):
        return float(Labeller([arousal.model()]).together(phrases)[0].prediction.label)

    phases = table[~table["is_other"]].groupby(["participant", "is_task"])["phrase"].apply(of_phase).unstack()
    return (phases[True] - phases[False]).mean()


def outcome(evidence, table, true_change):
    removed = table[table["is_other"]]
    return {
        "added": abs(arousal_change(table) - true_change),
        "removed": 100 * removed["interviewer"].sum() / (table["interviewer"].sum() or np.nan),
        "lost": 100 * removed["own"].sum() / table["own"].sum(),
        "evidence": evidence,
    }


def outcomes(files, design, seed):
    with_interviewer, alone, spare = study(files, design, seed)
    phrases, alone = analysed(with_interviewer), analysed(alone)
    true_change = arousal_change(marked(alone, keep=True)[1])
    methods = {
        "Kept": marked(phrases, keep=True),
        "No examples": marked(phrases),
        "Five sentences": marked(phrases, embed([phrase.speech for phrase in phrases_in(spare)])),
        "No interviewer": marked(alone),
    }
    return {name: outcome(*result, true_change) for name, result in methods.items()}


def summary(results):
    table = pd.DataFrame(results)
    added, removed, lost = table["added"], table["removed"].dropna(), table["lost"]
    return [
        f"{added.mean():.3f} ({added.max():.3f})",
        f"{removed.mean():.1f} ({removed.min():.0f})" if len(removed) else "",
        f"{lost.mean():.2f} ({lost.max():.1f})",
        ", ".join(str((table["evidence"] == evidence).sum()) for evidence in ("clear", "weak", "none")),
    ]


def rows():
    for design in DESIGNS:
        for corpus in CORPORA:
            files = sentences(corpus)
            studies = [outcomes(files, design, seed) for seed in range(len(files))]
            for method in studies[0]:
                yield [corpus, design.name, method, *summary([results[method] for results in studies])]
