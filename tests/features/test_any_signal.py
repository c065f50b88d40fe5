"""Whatever is heard, every feature set is finite."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.signals import tone, vowel
from vocalsift.audio.signals import read_audio
from vocalsift.features.sets import Acoustic, Frames, UtteranceStatistics
from vocalsift.settings import Settings
from vocalsift.speech.phrases import find_phrases, find_speech

PIECES = {
    "tone": tone(220),
    "high tone": tone(3900),
    "clipped": np.clip(20 * vowel(), -1, 1),
    "offset": vowel() + 0.4,
    "silence": np.zeros(16000),
    "constant": np.full(16000, 0.5),
    "hum": tone(50, amplitude=0.1),
    "click": np.r_[1.0, np.zeros(15999)],
    "noise": np.random.default_rng(0).normal(0, 0.2, 16000),
}


def feature_sets(speech):
    return [kind().extract(speech) for kind in (Frames, UtteranceStatistics, Acoustic)]


@pytest.mark.filterwarnings("error")
@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.sampled_from(list(PIECES)), st.integers(480, 9000)), min_size=1, max_size=4),
    st.sampled_from([8000, 16000]),
    st.sampled_from([1e-3, 1, 32768]),
)
def test_features_are_finite(pieces, rate, gain):
    samples = (gain * np.concatenate([PIECES[name][:length] for name, length in pieces])).astype(np.float32)
    speech = find_speech(samples, rate, Settings().voicing)
    components, statistics, vector = feature_sets(speech)
    assert len(components) > 0
    assert np.isfinite(components).all()
    assert np.isfinite(vector).all()
    assert not np.isinf(statistics).any()
    assert (statistics[63:] > 0).all()
    assert np.isfinite([Acoustic().extract(one, 0.9) for one in find_phrases(samples, rate, Settings().voicing)]).all()


def test_features_of_real_speech_are_the_same_to_the_last_bit_every_time(corpora):
    signals = [read_audio(file).signal for file in sorted(corpora.glob("emodb4/*.wav"))]

    def extracted(signal):
        speech = find_speech(signal, 16000, Settings().voicing)
        return hash(tuple(values.tobytes() for values in feature_sets(speech)))

    # In another order the arrays get other addresses, on which a compiled loop must not depend.
    assert [extracted(signal) for signal in signals] == [extracted(signal) for signal in signals[::-1]][::-1]
