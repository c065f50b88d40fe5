import struct
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal

from support.signals import vowel, write
from vocalsift import Refusal, frame_features
from vocalsift.audio import signals as audio
from vocalsift.audio.signals import read_audio

INTEGERS = (vowel(seconds=2) * 32768).astype(np.int16)
SAMPLES = INTEGERS / 32768


def pitch_of(path):
    signal, rate, _ = read_audio(path)
    return frame_features(signal, rate)["f0"].median()


def write_m4a(path):
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("aac", rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(SAMPLES[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate = 16000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return Path(path)


def write_shorten(path):
    """A SPHERE file in Tony Robinson's shorten code, version 2, using only its simplest predictor."""

    def unsigned(value, k):
        return "0" * (value >> k) + "1" + (format(value % (1 << k), f"0{k}b") if k else "")

    def long(value):
        return unsigned(value.bit_length(), 2) + unsigned(value, value.bit_length())

    bits = "".join(map(long, [5, 1, 256, 0, 0, 0]))  # 16-bit little-endian, mono, block size; no LPC, mean or skip
    for block in INTEGERS.reshape(-1, 256).tolist():
        bits += unsigned(0, 2) + unsigned(12, 3) + "".join(unsigned(2 * x if x >= 0 else -2 * x - 1, 13) for x in block)
    bits += unsigned(4, 2)
    bits += "0" * (-len(bits) % 32)
    fields = f"channel_count -i 1\nsample_count -i {len(INTEGERS)}\nsample_rate -i 16000\nsample_n_bytes -i 2\n"
    fields += "sample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\n"
    header = f"NIST_1A\n   1024\n{fields}end_head\n"
    Path(path).write_bytes(header.encode().ljust(1024) + b"ajkg\x02" + int(bits, 2).to_bytes(len(bits) // 8))
    return Path(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {"subtype": "PCM_16"}),
        ("a.WAV", {"subtype": "PCM_24"}),
        ("a.wav", {"subtype": "FLOAT"}),
        ("a.wav", {"format": "WAVEX"}),
        ("a.flac", {}),
        ("a.sph", {"format": "NIST", "endian": "BIG"}),
        ("a.sph", {"format": "NIST", "endian": "LITTLE"}),
    ],
)
@pytest.mark.parametrize("channels", [1, 2])
def test_lossless_formats_give_the_same_samples(name, options, channels):
    source = SAMPLES if options.get("subtype") == "FLOAT" else INTEGERS
    assert_array_equal(read_audio(write(name, np.tile(source[:, None], channels), **options)).signal, SAMPLES)


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.mp3", 44100, {}),
        ("a.ogg", 22050, {}),
        ("a.opus", 48000, {"format": "OGG", "subtype": "OPUS"}),
        ("a.wav", 8000, {"subtype": "ULAW"}),
        ("a.wav", 96000, {}),
        ("a.wav", 24414, {}),
    ],
)
def test_other_codecs_and_rates_are_read_and_resampled(name, rate, options):
    path = write(name, soxr.resample(SAMPLES, 16000, rate), rate, **options)
    assert read_audio(path).rate == (8000 if rate == 8000 else 16000)
    assert pitch_of(path) == pytest.approx(120, rel=0.01)


def test_m4a_and_shorten_are_read_with_pyav_and_name_the_extra_without(monkeypatch):
    assert pitch_of(write_m4a("a.m4a")) == pytest.approx(120, rel=0.01)
    assert_array_equal(read_audio(write_shorten("a.sph")).signal, SAMPLES)
    monkeypatch.setitem(sys.modules, "av", None)
    for name in ("a.m4a", "a.sph"):
        with pytest.raises(Refusal, match="'av' extra"):
            read_audio(name)


@pytest.mark.parametrize(
    "name", ["a.wav", "a.flac", "a.sph", "a.ogg", "a.mp3", "a.aiff", "a.au", "a.w64", "a.caf", "a.m4a", "shorten.sph"]
)
def test_a_file_that_is_cut_short_is_refused(name):
    writers = {"a.m4a": write_m4a, "shorten.sph": write_shorten, "a.sph": lambda n: write(n, SAMPLES, format="NIST")}
    path = writers.get(name, lambda n: write(n, np.tile(SAMPLES, 5)))(name)
    assert read_audio(path).source.seconds >= 2
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(Refusal, match=r"cut short|damaged"):
        read_audio(path)


def with_data_size(size):
    data = write("whole.wav", INTEGERS).read_bytes()
    return data[:4] + struct.pack("<I", min(size + 36, 0xFFFFFFFF)) + data[8:40] + struct.pack("<I", size) + data[44:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: with_data_size(64000)[:44], "cut short"),
        (lambda: with_data_size(0), "no samples"),
        (lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (lambda: b"these are my notes\n" * 50, "not audio"),
        (lambda: write("n.wav", np.r_[SAMPLES, np.nan], subtype="FLOAT").read_bytes(), "NaN"),
        (lambda: write("r.wav", SAMPLES, 10).read_bytes(), "rate is 10 Hz"),
    ],
)
def test_broken_files_are_refused_with_the_cause(content, cause):
    Path("a.wav").write_bytes(content())
    with pytest.raises(Refusal, match=cause):
        read_audio("a.wav")


def test_a_streamed_wav_is_sound():
    Path("a.wav").write_bytes(with_data_size(0xFFFFFFFF))
    assert_array_equal(read_audio("a.wav").signal, SAMPLES)


def test_start_and_end_cut_and_are_checked():
    path = write("a.flac", INTEGERS)
    assert_array_equal(read_audio(path, start=0.5, end=1.25).signal, SAMPLES[8000:20000])
    for start, end, cause in [(3, None, "before start"), (1, 5, "before end")]:
        with pytest.raises(Refusal, match=cause):
            read_audio(path, start=start, end=end)


def test_a_long_signal_is_spooled_and_slices_alike(monkeypatch):
    long = np.tile(SAMPLES, 40)
    path = write("a.wav", long, 44100, subtype="FLOAT")
    monkeypatch.setattr(audio, "SAMPLES_IN_MEMORY", 1000)
    signal, expected = read_audio(path).signal, soxr.resample(long, 44100, 16000)
    assert isinstance(signal, audio.Spool)
    assert len(signal) == len(expected)
    assert_allclose(signal[400_000 : 10**9], expected[400_000:], atol=1e-5)
