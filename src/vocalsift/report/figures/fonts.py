"""Fonts for the characters that matplotlib's own lacks, such as those of Chinese or Amharic labels."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

USUAL = "DejaVu Sans"
# This font has every character, as a box.
PLACEHOLDERS = "Last Resort"


class Cover(NamedTuple):
    families: list[str]  # to add to the usual one
    is_complete: bool


def cover(characters: Iterable[str]) -> Cover:
    """Return installed fonts that have what the usual one lacks, preferring those without serifs."""
    from matplotlib import font_manager

    wanted = {character for character in characters if character.isprintable() and not character.isascii()}
    missing = _lacking(font_manager.findfont(USUAL), wanted) if wanted else set()
    families = []
    for family in _installed() if missing else []:
        still_missing = _lacking(font_manager.findfont(font_manager.FontProperties(family=[family])), missing)
        if still_missing != missing:
            families.append(family)
            missing = still_missing
        if not missing:
            break
    return Cover(families, not missing)


def _installed() -> list[str]:
    from matplotlib.font_manager import findSystemFonts, fontManager

    # matplotlib would complain of each font that has no regular or no bold weight.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    # It lists the fonts once, and misses those that are installed later.
    for file in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # a font of bitmaps, say
            fontManager.addfont(file)
    families = {font.name for font in fontManager.ttflist if not font.name.startswith(PLACEHOLDERS)}
    return sorted(families, key=lambda family: ("Sans" not in family, family))


def _lacking(file: str, characters: set[str]) -> set[str]:
    from matplotlib.font_manager import get_font

    font = get_font(file)
    return {character for character in characters if not font.get_char_index(ord(character))}
