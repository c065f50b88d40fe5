"""A fitted system with its description, as training leaves it or as a model file holds it."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from vocalsift.base.arrays import Arrays, unnest
from vocalsift.base.errors import Refusal
from vocalsift.base.files import shown
from vocalsift.features.sets import FEATURE_SETS
from vocalsift.inference.migration import FORMER_LEARNERS
from vocalsift.inference.model_file import Description, read_model
from vocalsift.models.familiarity import Familiarity
from vocalsift.settings import Settings
from vocalsift.systems.catalogue import LEARNERS
from vocalsift.systems.system import Fit, System

SHIPPED = Path(__file__).parent / "shipped"
READY_MODELS = {name: SHIPPED / f"{name}.npz" for name in ("emotion", "arousal", "valence")}
# It tells children's voices from adults', by the same embedding as these ready models read.
CHILD_MODEL = SHIPPED / "child.npz"
KNOWING_CHILDREN = (READY_MODELS["emotion"], READY_MODELS["valence"])


class Trained(NamedTuple):
    name: str  # in messages
    description: Description
    system: System
    fit: Fit
    trained_on: Arrays  # the fingerprints of the training recordings end to end, and their sizes


def load_trained(source: str | PathLike[str]) -> Trained:
    """Open a ready model by its name, or a model file. This needs neither the network nor an encoder's weights."""
    name = shown(Path(source))
    path = READY_MODELS.get(source, Path(source)) if isinstance(source, str) else Path(source)
    if not path.is_file():
        raise Refusal(
            f"{name}: there is no such model. The ready ones are emotion, arousal and valence, as in "
            "`vocalsift predict arousal FILES`. To train your own on labelled recordings, run `vocalsift init CORPUS` "
            "and then `vocalsift run models/acoustic.npz`."
        )
    description, arrays = read_model(path)
    familiarity, children = unnest("familiarity", arrays), unnest("children", arrays)
    if path in KNOWING_CHILDREN:
        children = unnest("model", read_model(CHILD_MODEL).arrays)
    known = Familiarity(**familiarity) if familiarity else None
    fit = Fit(unnest("model", arrays), description.temperature, known, children=children or None)
    return Trained(name, description, _system_of(description, name), fit, unnest("trained_on", arrays))


def _system_of(description: Description, name: str) -> System:
    try:
        learner = (LEARNERS | FORMER_LEARNERS)[description.learner]
        features = [FEATURE_SETS[own].name for own in description.features]
        settings = Settings().changed(description.settings)
    except (KeyError, ValidationError):
        raise Refusal(
            f"{name} holds the system {description.system}, from a newer vocalsift. Upgrade to open it."
        ) from None
    # Both of the HMMs' engines compute the same scores, and one of them needs nothing installed.
    return System(features, learner(), name=description.system).holding(settings.changed({"hmm": {"engine": "native"}}))
