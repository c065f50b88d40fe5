"""Time averages of a frozen pretrained speech encoder's hidden states. Only this module imports transformers."""

import threading
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal
from vocalsift.features.framing import Signal, frame_length, hop_length
from vocalsift.features.voicing import Voicing

# The layers averaged, as shares of the encoder's depth. The early ones know little beyond the spectrum.
DEPTHS = (1 / 2, 2 / 3, 5 / 6, 1)
# Silence beyond this many seconds around the speech is cut, so that its length cannot dilute the averages.
MARGIN = 0.25
WINDOW_SECONDS = 30
_LOADING = threading.Lock()


def extract(signal: Signal, rate: int, voicing: Voicing, *, model: str, revision: str | None) -> FloatArray:
    """Return the averages of four layers end to end. The encoder runs on the audio's own length."""
    with _LOADING:
        encoder = _load(model, revision)
    first = max(0, int(voicing.spoken[0]) * hop_length(rate) - int(MARGIN * rate))
    last = min(len(signal), int(voicing.spoken[-1]) * hop_length(rate) + frame_length(rate) + int(MARGIN * rate))
    edges = np.linspace(first, last, -(-(last - first) // (WINDOW_SECONDS * rate)) + 1).astype(int)
    return np.mean(
        [encoder.averages(signal[start:stop], rate) for start, stop in pairwise(edges)],
        axis=0,
    )


class _Encoder:
    def __init__(self, name: str, revision: str | None) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(name, **source)
        network = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, **source)
        self.is_whisper = network.config.model_type == "whisper"
        self.device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self.network = (network.encoder if self.is_whisper else network).to(self.device).eval()

    def averages(self, samples: FloatArray, rate: int) -> FloatArray:
        import soxr
        import torch

        own_rate = self.extractor.sampling_rate
        samples = samples if rate == own_rate else soxr.resample(samples, rate, own_rate)
        samples = np.pad(samples, (0, max(0, own_rate // 10 - len(samples))))
        inputs = self.extractor(samples, sampling_rate=own_rate, padding=False, return_tensors="pt").to(self.device)
        with torch.inference_mode():
            if self.is_whisper:
                states = self._whisper_states(inputs["input_features"])
            else:
                states = self.network(**inputs, output_hidden_states=True).hidden_states
            return torch.cat([states[round(depth * (len(states) - 1))][0].mean(0) for depth in DEPTHS]).cpu().numpy()

    def _whisper_states(self, spectrogram: Any) -> list[Any]:
        """Whisper's own `forward` insists on 30 s of input, which would be mostly padding and ten times the work."""
        from torch.nn.functional import gelu

        hidden = gelu(self.network.conv2(gelu(self.network.conv1(spectrogram)))).transpose(1, 2)
        states = [hidden + self.network.embed_positions.weight[: hidden.shape[1]]]
        for layer in self.network.layers:
            states.append(layer(states[-1], None))
        return states


@cache
def _load(name: str, revision: str | None) -> _Encoder:
    try:
        return _Encoder(name, revision)
    except ModuleNotFoundError as error:
        raise Refusal(f"The encoder needs {error.name}: install vocalsift with its 'encoder' extra.") from None
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(
            f"encoder.model {name!r} cannot be loaded as a speech encoder, by hub name or folder: {cause}"
        ) from None
