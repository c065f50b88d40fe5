"""Whatever is heard, every feature set is finite."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from support.signals import tone, vowel
from vocalsift.audio.signals import read_audio
from vocalsift.features.voicing import track_voicing
from vocalsift.settings import Settings
from vocalsift.systems.feature_sets import FEATURE_SETS

PIECES = {
    "tone": tone(220),
    "high tone": tone(3900),
    "clipped": np.clip(20 * vowel(), -1, 1),
    "offset": vowel() + 0.4,
    "silence": np.zeros(16000),
    "constant": np.full(16000, 0.5),
    "click": np.r_[1.0, np.zeros(15999)],
    "noise": np.random.default_rng(0).normal(0, 0.2, 16000),
}


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.sampled_from(list(PIECES)), st.integers(480, 6000)), min_size=1, max_size=4),
    st.sampled_from([8000, 16000]),
    st.sampled_from([1e-3, 1, 32768]),
)
def test_features_are_finite(pieces, rate, gain):
    samples = (gain * np.concatenate([PIECES[name][:length] for name, length in pieces])).astype(np.float32)
    voicing = track_voicing(samples, rate, **vars(Settings().voicing))
    frames, utterance, acoustic = (
        FEATURE_SETS[n].extract(samples, rate, voicing, Settings()) for n in ("frames", "utterance", "acoustic")
    )
    assert len(frames) > 0
    assert np.isfinite(frames).all()
    assert np.isfinite(acoustic).all()
    assert not np.isinf(utterance).any()
    assert (utterance[63:] > 0).all()


def test_features_of_real_speech_are_the_same_to_the_last_bit_every_time(corpora):
    signals = [read_audio(file).signal for file in sorted(corpora.glob("emodb4/*.wav"))]

    def extracted(signal):
        voicing = track_voicing(signal, 16000, **vars(Settings().voicing))
        names = ("frames", "utterance", "acoustic")
        return hash(tuple(FEATURE_SETS[name].extract(signal, 16000, voicing, Settings()).tobytes() for name in names))

    # In another order the arrays get other addresses, on which a compiled loop must not depend.
    assert [extracted(signal) for signal in signals] == [extracted(signal) for signal in signals[::-1]][::-1]
