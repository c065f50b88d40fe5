"""Labels in scripts that matplotlib's own font lacks."""

import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from vocalsift.report.figures.canvas import NO_FONT, new_figure, rendered
from vocalsift.report.table import Table

AMHARIC = "ቁጣ"


@pytest.fixture
def font_files(monkeypatch):
    """The fonts of a machine that has none but matplotlib's, and whatever the test adds to this list."""
    own = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    files = []
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: files)
    return files


def write_font(path, characters):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((400, 800))
    pen.lineTo((800, 0))
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "triangle"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "triangle": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (900, 0), "triangle": (900, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


def drawn(title):
    """Return the figure as it went into a PNG."""
    figures = []

    def draw():
        figures.append(new_figure(title)[0])
        return figures[-1]

    rendered(draw, Table("", pd.DataFrame()), ["png"])
    return figures[-1]


def test_without_a_font_the_png_has_a_note_and_the_svg_the_text(font_files):
    assert NO_FONT in " ".join(drawn(AMHARIC).get_supxlabel().split())
    assert drawn("gniew, żal и гнев").get_supxlabel() == ""
    _, svg = rendered(lambda: new_figure(AMHARIC)[0], Table("", pd.DataFrame()), ["png", "svg"])
    assert AMHARIC in svg.decode()
    assert "Boxes" not in svg.decode()


def test_an_installed_font_is_found_whatever_its_name(font_files, tmp_path):
    font_files.append(write_font(tmp_path / "triangles.ttf", AMHARIC))
    figure = drawn(AMHARIC)
    assert figure.get_supxlabel() == ""
    assert "Triangles" in figure.texts[0].get_fontfamily()
