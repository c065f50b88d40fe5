"""The endings by which recordings are found in a folder. A file's format is told from its content."""

LOSSLESS_SUFFIXES = frozenset({
    ".aif", ".aifc", ".aiff", ".ape", ".au", ".bwf", ".caf", ".flac", ".nist", ".rf64", ".snd", ".sph", ".tta", ".w64",
    ".wav", ".wave", ".wv",
})  # fmt: skip
LOSSY_SUFFIXES = frozenset({
    ".3ga", ".aac", ".ac3", ".adts", ".amr", ".awb", ".m4a", ".m4b", ".mka", ".mp2", ".mp3", ".mpga", ".oga", ".ogg",
    ".opus", ".spx", ".weba", ".wma",
})  # fmt: skip
VIDEO_SUFFIXES = frozenset({
    ".3g2", ".3gp", ".3gpp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
    ".ogv", ".webm", ".wmv",
})  # fmt: skip
RECORDING_SUFFIXES = LOSSLESS_SUFFIXES | LOSSY_SUFFIXES | VIDEO_SUFFIXES
