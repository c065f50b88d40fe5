"""Fonts for the characters that matplotlib's own lacks, such as those of Chinese or Amharic labels."""

import logging
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

# This font has every character, as a box.
PLACEHOLDERS = "Last Resort"


def fonts_for(figure: Figure, usual: str) -> tuple[list[str], set[str]]:
    """Return installed fonts that have the characters which the usual one lacks, and the characters that none has."""
    characters = "".join(text.get_text() for text in figure.findobj(Text))
    families, missing = [], _lacking(usual, set(filter(str.isprintable, characters)))
    for family in _installed() if missing else []:
        if missing and (still_missing := _lacking(family, missing)) != missing:
            families.append(family)
            missing = still_missing
    return families, missing


def _installed() -> list[str]:
    """Return the families of all fonts, beginning with those without serifs."""
    manager = font_manager.fontManager
    # matplotlib would complain of each font that has no regular or no bold weight.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    # It lists the fonts once, and misses those that are installed later.
    for file in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # a font of bitmaps, say
            manager.addfont(file)
    families = {font.name for font in manager.ttflist if not font.name.startswith(PLACEHOLDERS)}
    return sorted(families, key=lambda family: ("Sans" not in family, family))


def _lacking(family: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    return {character for character in characters if not font.get_char_index(ord(character))}
