"""The names and order of the 90 utterance features, numbered as in the paper."""

BANDS = [
    *((0, top) for top in (250, 600, 1000, 1500, 2100, 2800, 3500, 3950)),
    *[(250, 600), (600, 1000), (1000, 1500), (1500, 2100), (2100, 2800), (2800, 3500), (3500, 3950)],
    *[(250, 1000), (600, 1500), (1000, 2100), (1500, 2800), (2800, 3950)],
    *[(250, 1500), (600, 2100), (1000, 2800), (1500, 3500), (2100, 3950)],
]
RATIOS = [((2100, 3950), (0, 2100)), ((1000, 2100), (0, 1000))]

_OVERALL = ("max", "min", "mean", "median", "iqr")
_DURATIONS = ("max", "mean", "median")
_VALUES = ("mean", "median", "iqr")
# Each entry is a sample of numbers, and the statistics that are taken of it.
LAYOUT = [
    *(
        (f"formant{number}", (statistic,))
        for statistic, count in {"mean": 4, "max": 3, "min": 4, "variance": 4}.items()
        for number in range(1, count + 1)
    ),
    ("pitch", _OVERALL),
    ("pitch_existence", ("percent",)),
    ("pitch_plateau_duration", _DURATIONS),
    ("pitch_plateau", _VALUES),
    ("pitch_rising_duration", _DURATIONS),
    ("pitch_rising", _VALUES),
    ("pitch_falling_duration", _DURATIONS),
    ("pitch_falling", _VALUES),
    ("energy", _OVERALL),
    ("energy_plateau_duration", ("max", "mean", "iqr", "p90")),
    ("energy_plateau", _VALUES),
    ("energy_rising_duration", _DURATIONS),
    ("energy_rising", _VALUES),
    ("energy_falling_duration", _DURATIONS),
    ("energy_falling", _VALUES),
]
_UNNUMBERED = [
    *(f"{sample}_{statistic}" for sample, statistics in LAYOUT for statistic in statistics),
    *(f"band_{low}_{high}" for low, high in BANDS),
    *("ratio_{}_{}_to_{}_{}".format(*upper, *lower) for upper, lower in RATIOS),
]
NAMES = [f"{number:02}_{name}" for number, name in enumerate(_UNNUMBERED, 1)]
