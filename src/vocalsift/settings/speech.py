"""The settings that say what is voiced speech, and how its contours are read."""

from vocalsift.base.section import Section, about


class VoicingSettings(Section):
    clean: bool = about(True, "Remove DC offset, mains hum and clicks first, which neither paper does")
    f0_min: float = about(60.0, "The lowest pitch, in Hz", between=(40, 200))
    f0_max: float = about(1500.0, "The highest pitch, in Hz; even screams stay under the default", between=(250, 1500))
    threshold: float = about(0.5, "The correlation above which a frame is periodic", gt=0, lt=1)
    persistence: float = about(
        0.6,
        "The correlation that a high pitch must keep over several periods, to rule out a ringing formant",
        ge=0,
        lt=1,
    )
    range_db: float = about(30.0, "Voiced frames are within this many dB of their phrase's loudest", gt=0, le=100)
    min_run: int = about(3, "Voiced runs of fewer frames are dropped", ge=1)
    min_frames: int = about(5, "With fewer voiced frames, all loud ones are used instead", ge=1)
    pause: float = about(0.25, "Seconds of pause that end a phrase", between=(0.1, 2))
    margin: float = about(0.0, "Seconds before and after a phrase that count as part of it", between=(0, 2))


class ContoursSettings(Section):
    smoothing: int = about(5, "Frames in the moving average; an odd number", between=(1, 101))
    pitch_slope: float = about(10.0, "Semitones a second above which pitch rises or falls", ge=0)
    energy_slope: float = about(50.0, "dB a second above which energy rises or falls", ge=0)
