import os
import struct
from pathlib import Path

import av
import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support.encoding import encode
from support.sentences import sentence
from support.signals import tone, vowel, write
from vocalsift.audio import signals as audio
from vocalsift.audio.decoding import ffmpeg
from vocalsift.audio.decoding import reader as readers
from vocalsift.audio.decoding.blocks import opened, seconds_of
from vocalsift.audio.signals import Resampler, array_audio, read_audio, read_segments
from vocalsift.base.errors import Refusal

INTEGERS = (vowel(np.linspace(100, 160, 32000), seconds=2) * 32768).astype(np.int16)
SAMPLES = INTEGERS / 32768


def likeness(signal):
    """The correlation with SAMPLES at the best delay."""
    return scipy.signal.correlate(signal, SAMPLES).max() / np.linalg.norm(signal) / np.linalg.norm(SAMPLES)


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


def by_sndfile(**options):
    return lambda path: write(path, INTEGERS, **options)


def by_ffmpeg(*arguments, **options):
    return lambda path: encode(path, SAMPLES, *arguments, **options)


WRITERS = {
    "a.wav": by_sndfile(),
    "a.flac": by_sndfile(),
    "a.sph": by_sndfile(format="NIST"),
    "a.aiff": by_sndfile(),
    "a.au": by_sndfile(),
    "a.w64": by_sndfile(),
    "a.caf": by_sndfile(),
    "a.mp3": by_sndfile(),
    "a.ogg": by_sndfile(),
    "a.opus": by_sndfile(format="OGG", subtype="OPUS"),
    "shorten.sph": write_shorten,
    "piped.flac": by_ffmpeg(16000, "flac", "flac", piped=True),
    "piped.mp3": by_ffmpeg(44100, "mp3", "libmp3lame", piped=True),
    "phone.m4a": by_ffmpeg(44100, "mp4", "aac"),
    "streaming.m4a": by_ffmpeg(16000, "mp4", "aac", movflags="faststart"),
    "lossless.m4a": by_ffmpeg(16000, "ipod", "alac", movflags="faststart"),
    "a.aac": by_ffmpeg(16000, "adts", "aac"),
    "safari.mp4": by_ffmpeg(16000, "mp4", "aac", piped=True, movflags="empty_moov", frag_duration="500000"),
    "video.mp4": by_ffmpeg(16000, "mp4", "aac", video=4, movflags="faststart"),
    "video.mkv": by_ffmpeg(16000, "matroska", "aac", video=4),
    "a.webm": by_ffmpeg(48000, "webm", "libopus"),
    "browser.webm": by_ffmpeg(48000, "webm", "libopus", piped=True),
    "browser.wav": by_ffmpeg(48000, "webm", "libopus", piped=True),
}
# Cut between two frames, these are whole files of a shorter recording.
WITHOUT_LENGTH = {"a.ogg", "a.opus", "piped.flac", "piped.mp3", "a.aac", "safari.mp4", "browser.webm", "browser.wav"}
CHECKSUMMED = ["a.flac", "piped.flac", "a.ogg", "a.opus"]
fuzzing = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The bytes and the signal of each kind of file."""
    paths = {name: writer(tmp_path_factory.mktemp("whole") / name) for name, writer in WRITERS.items()}
    return {name: (path.read_bytes(), read_audio(path).signal) for name, path in paths.items()}


def signal_or_none(name, content):
    Path(name).write_bytes(content)
    try:
        return read_audio(name).signal
    except Refusal:
        return None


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
    assert read_audio(path).source.rate == rate
    assert likeness(read_audio(path, 16000).signal) > 0.98


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_is_read_to_its_end(whole, name):
    _, signal = whole[name]
    assert 2 <= len(signal) / 16000 < 2.15
    assert likeness(signal) > 0.9


@pytest.mark.parametrize("name", ["shorten.sph", "piped.flac", "lossless.m4a"])
def test_lossless_files_that_need_ffmpeg_give_the_same_samples(whole, name):
    content, signal = whole[name]
    assert_array_equal(signal, SAMPLES)
    Path(name).write_bytes(content)
    with opened(name) as reader:
        assert reader.encoding == (16000, 1, "lossless")


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.opus"])
def test_what_libsndfile_reads_whole_keeps_its_samples(name):
    path = WRITERS[name](name)
    assert_array_equal(read_audio(path).signal, soundfile.SoundFile(path).read(dtype="float32"))


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
@pytest.mark.parametrize("length", [800, 6116])
def test_a_lossy_file_of_a_few_frames_is_whole(name, length):
    assert read_audio(write(name, SAMPLES[:length])).source.length == length


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_is_refused(whole, name):
    content, _ = whole[name]
    Path(name).write_bytes(content[: len(content) * 2 // 3 + 1])
    with pytest.raises(Refusal, match="cut short"):
        read_audio(name)


@pytest.mark.parametrize("name", WRITERS)
@fuzzing
@given(share=st.floats(0, 0.99))
def test_a_file_cut_anywhere_is_refused_or_has_lost_nothing_that_it_promised(whole, name, share):
    content, expected = whole[name]
    signal = signal_or_none(name, content[: int(share * len(content))])
    if signal is not None and name in WITHOUT_LENGTH:
        settled = max(len(signal) - 400, 0)  # the resampler's last samples hear the end
        assert_allclose(signal[:settled], expected[:settled], atol=0.01)
    elif signal is not None:
        assert_array_equal(signal, expected)


@pytest.mark.parametrize("name", WRITERS)
@fuzzing
@given(share=st.floats(0, 1), in_header=st.booleans(), junk=st.binary(min_size=1, max_size=8))
def test_a_damaged_file_is_refused_or_gives_sound_samples(whole, name, share, in_header, junk):
    content, expected = whole[name]
    at = int(share * 100) if in_header else 100 + int(share * (len(content) - 110))
    signal = signal_or_none(name, content[:at] + junk + content[at + len(junk) :])
    if signal is not None:
        assert np.isfinite(signal[:]).all()
        if name in CHECKSUMMED and not in_header:
            assert_array_equal(signal, expected)


def id3_tag(size):
    """An ID3v2 tag that holds only padding, and states its size in four bytes of seven bits."""
    return b"ID3\x03\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0)) + bytes(size)


def test_an_mp3_whose_rate_varies_is_read_whole_without_a_stated_length():
    loud_then_quiet = np.r_[np.random.default_rng(0).uniform(-0.5, 0.5, 8000), tone(200, seconds=3, amplitude=0.01)]
    content = write("a.mp3", loud_then_quiet).read_bytes()
    Path("a.mp3").write_bytes(content[content.index(b"\xff\xf3", 4) :])  # without the frame that states it
    assert soundfile.info("a.mp3").duration < 3
    assert read_audio("a.mp3").source.seconds == pytest.approx(3.5, abs=0.15)


@pytest.mark.parametrize("name", ["a.mp3", "piped.mp3"])
@pytest.mark.parametrize(
    ("before", "after"),
    [(id3_tag(2_000_000), b""), (b"", b"TAG" + b"Informal".ljust(125)), (b"", bytes(700))],
    ids=["picture", "title", "padding"],
)
def test_tags_neither_spoil_an_mp3_nor_hide_a_cut(whole, name, before, after):
    content, expected = whole[name]
    assert_allclose(signal_or_none(name, before + content + after), expected, atol=1e-5)
    assert signal_or_none(name, before + content[: len(content) // 2 + 1]) is None


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_an_ogg_file_needs_no_last_page(whole, name):
    content, expected = whole[name]
    signal = signal_or_none(name, content[: content.rindex(b"OggS")])
    assert len(signal) > 15000
    assert np.corrcoef(signal[:15000], expected[:15000])[0, 1] > 0.98


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_files_joined_end_to_end_are_read_to_the_last(whole, name):
    assert len(signal_or_none(name, 2 * whole[name][0])) / 16000 == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize("name", ["a.mp3", "piped.mp3"])
def test_tags_in_the_middle_of_an_mp3_are_passed_over_and_damage_is_not(whole, name):
    content, expected = whole[name]
    picture = np.random.default_rng(0).bytes(100_000)
    ape = b"APETAGEX" + struct.pack("<4I", 2000, 40, 1, 0xA0000000) + bytes(8) + b"\xff" * 40
    joined = content + ape + b"TAG".ljust(128) + id3_tag(len(picture))[:10] + picture + content
    signal = signal_or_none(name, joined)
    assert len(signal) == pytest.approx(2 * len(expected), abs=3000)
    assert min(likeness(signal[: len(expected)]), likeness(signal[len(expected) :])) > 0.9
    assert signal_or_none(name, joined[:-1001]) is None
    assert signal_or_none(name, content + picture[:300] + content) is None


def ogg_checksum(page):
    checksum = 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    return checksum


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_an_ogg_file_may_be_marked_as_ending_before_its_last_page(whole, name):
    content, expected = whole[name]
    *pages, marked, last = (b"OggS" + page for page in content.split(b"OggS")[1:])
    marked = marked[:5] + bytes([marked[5] | 4]) + marked[6:22] + bytes(4) + marked[26:]
    marked = marked[:22] + struct.pack("<I", ogg_checksum(marked)) + marked[26:]
    signal = signal_or_none(name, b"".join([*pages, marked, last]))
    assert len(signal) == pytest.approx(len(expected), abs=320)
    assert likeness(signal) > 0.95


@pytest.mark.parametrize(
    ("format", "codec"), [("webm", "libopus"), ("ogg", "libopus"), ("mp4", "aac"), ("matroska", "flac")]
)
def test_a_pause_without_packets_keeps_later_sound_at_its_time(format, codec):
    if codec == "libopus" and av.__version__.startswith("14."):
        pytest.skip("PyAV 14 cannot copy Opus packets into a new file unchanged")
    talk = np.r_[SAMPLES[:8000], np.zeros(48000), SAMPLES[8000:]]
    expected = read_audio(encode("whole", talk, 48000, format, codec)).signal
    with av.open("whole") as source, av.open("gap", "w", format) as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.pts is not None and not 1 < packet.pts * packet.time_base < 3:
                packet.stream = stream
                target.mux(packet)
    signal = read_audio("gap").signal
    assert len(signal) == pytest.approx(len(expected), abs=32)
    assert seconds_of("gap") == pytest.approx(len(signal) / 16000, abs=0.15)
    assert abs(scipy.signal.correlate(signal[48000:], expected[48000:]).argmax() + 48001 - len(expected)) <= 32


@pytest.mark.parametrize(
    ("header", "speech", "comfort_noise"),
    [(b"#!AMR\n", b"\x3c" + 31 * b"U", b"\x44" + 5 * b"U"), (b"#!AMR-WB\n", b"\x44" + 60 * b"U", b"\x4c" + 5 * b"U")],
    ids=["narrow", "wide"],
)
def test_the_silence_frames_of_amr_are_20_ms_of_silence(header, speech, comfort_noise):
    content = header + 10 * speech + 3 * (comfort_noise + 7 * b"\x7c") + 10 * speech + 6 * b"\x7c"
    frames = signal_or_none("a.amr", content).reshape(50, -1)
    assert frames.any(axis=1).tolist() == [True] * 10 + [False] * 24 + [True] * 10 + [False] * 6
    assert read_audio("a.amr").source.seconds == 1


def test_a_video_without_sound_is_refused():
    with av.open("mute.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=5, width=32, height=32)
        picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
        container.mux([*stream.encode(picture), *stream.encode(None)])
    with pytest.raises(Refusal, match="no sound track"):
        read_audio("mute.mp4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.aac\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:2,\nother.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(name, text):
    WRITERS["a.aac"]("other.aac")
    Path(name).write_text(text)
    with av.open(name) as unguarded:
        assert next(unguarded.decode(audio=0)).samples
    with pytest.raises(Refusal, match="not audio"):
        read_audio(name)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.aiff", "phone.m4a"])
def test_a_name_need_not_be_utf8(whole, name):
    content, expected = whole[name]
    assert_array_equal(signal_or_none(os.fsdecode(b"\xe4rger-") + name, content), expected)


def with_data_size(size):
    data = write("whole.wav", INTEGERS).read_bytes()
    return data[:4] + struct.pack("<I", min(size + 36, 0xFFFFFFFF)) + data[8:40] + struct.pack("<I", size) + data[44:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: with_data_size(64000)[:44], "no samples"),
        (lambda: with_data_size(64000)[:-200], "cut short"),
        (lambda: write("i.wav", INTEGERS.astype(float), subtype="FLOAT").read_bytes(), "divide them by 32768"),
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


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFFFFF, 0, 64044, 16000], ids=str)
def test_a_wav_is_read_whole_if_its_size_is_unknown_sloppy_or_out_of_date(size):
    assert_array_equal(signal_or_none("a.wav", with_data_size(size)), SAMPLES)


def test_metadata_is_neither_heard_nor_hides_a_cut():
    content = with_data_size(64000)
    assert_array_equal(signal_or_none("a.wav", content + id3_tag(5000)), SAMPLES)
    chunks = b"".join(b"JUNK" + struct.pack("<I", 4) + bytes(4) for _ in range(500))
    long = content[:4] + struct.pack("<I", 64036 + len(chunks)) + content[8:36] + chunks + content[36:]
    assert_array_equal(signal_or_none("a.wav", long), SAMPLES)
    assert signal_or_none("a.wav", long[:-20000]) is None


def test_an_array_of_16_bit_values_as_floats_is_refused():
    with pytest.raises(Refusal, match="divide them by 32768"):
        array_audio(INTEGERS / 100, 16000)
    assert array_audio(3 * SAMPLES, 16000).source.peak == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize("own_rate", [16000, 44100])
def test_a_band_keeps_what_is_below_it_and_removes_what_is_above(own_rate):
    both = tone(4400, rate=own_rate) + tone(5050, rate=own_rate)
    signal = array_audio(both, own_rate, 16000, band=5000).signal
    assert_allclose(signal[1000:15000], tone(4400)[1000:15000], atol=1e-3)


@pytest.mark.parametrize(("own_rate", "band"), [(16000, None), (44100, None), (48000, 3500)])
def test_a_stream_is_resampled_as_a_file_is(own_rate, band):
    resampler = Resampler(own_rate, 16000, band)
    pieces = [*map(resampler.feed, np.split(np.float32(SAMPLES), [0, 1, 500, 20000])), resampler.close()]
    assert_allclose(np.concatenate(pieces), array_audio(SAMPLES, own_rate, 16000, band).signal, atol=1e-6)


SPANS = [(None, 0.4), (0.25, 1.5), (0.3, 0.5), (1.75, None), (0.1, 0.2)]


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.opus", "streaming.m4a", "shorten.sph"])
def test_segments_are_slices_of_the_whole(whole, name, monkeypatch):
    content, expected = whole[name]
    Path(name).write_bytes(content)
    # So little is kept that the last span makes the decoder start again.
    monkeypatch.setattr(readers, "KEPT", 100)
    monkeypatch.setattr(ffmpeg, "SAMPLES_PER_BLOCK", 3000)
    for (start, end), segment in zip(SPANS, read_segments(name, SPANS, 16000), strict=True):
        assert_array_equal(segment.signal, expected[round(16000 * (start or 0)) : end and round(16000 * end)])
        assert_array_equal(segment.signal, next(read_segments(name, [(start, end)], 16000)).signal)


def test_overlapping_segments_decode_a_file_once(monkeypatch):
    path = WRITERS["streaming.m4a"]("a.m4a")
    passes, blocks = [], ffmpeg._blocks
    monkeypatch.setattr(ffmpeg, "_blocks", lambda *arguments: passes.append(1) or blocks(*arguments))
    monkeypatch.setattr(ffmpeg, "SAMPLES_PER_BLOCK", 1000)
    assert len(list(read_segments(path, [(step / 10, step / 10 + 0.5) for step in range(15)], 16000))) == 15
    assert len(passes) == 1


def test_start_and_end_cut_and_are_checked():
    path = write("a.flac", INTEGERS)
    assert_array_equal(next(read_segments(path, [(0.5, 1.25)])).signal, SAMPLES[8000:20000])
    assert_array_equal(next(read_segments(path, [(1, 2.4)])).signal, SAMPLES[16000:])
    for start, end, cause in [(3, None, "before start"), (1, 5, "before end")]:
        with pytest.raises(Refusal, match=cause):
            next(read_segments(path, [(start, end)]))


def test_a_long_signal_is_spooled_and_slices_alike(monkeypatch):
    long = np.tile(SAMPLES, 40)
    path = write("a.wav", long, 44100, subtype="FLOAT")
    monkeypatch.setattr(audio, "SAMPLES_IN_MEMORY", 1000)
    signal, expected = read_audio(path).signal, soxr.resample(long, 44100, 16000)
    assert isinstance(signal, audio.Spool)
    assert len(signal) == len(expected)
    assert_allclose(signal[400_000 : 10**9], expected[400_000:], atol=1e-5)


@pytest.mark.parametrize("name", WRITERS)
def test_a_recordings_length_is_known_without_decoding_it(whole, name):
    content, signal = whole[name]
    Path(name).write_bytes(content)
    assert seconds_of(name) == pytest.approx(len(signal) / 16000, abs=0.15)


def test_an_mp3_that_is_read_in_blocks_has_the_samples_of_one_whole_read(monkeypatch, capfd):
    monkeypatch.setattr("vocalsift.audio.decoding.sndfile.BLOCK", 5000)
    soundfile.write("long.mp3", np.concatenate([sentence("angry", "a", take) for take in range(6)]), 16000)
    np.testing.assert_allclose(read_audio("long.mp3").signal, soundfile.read("long.mp3")[0], atol=1e-6)
    assert not capfd.readouterr().err
