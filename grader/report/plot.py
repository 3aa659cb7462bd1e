"""The small cost plot that goes with a failed descent on Gradescope.

A class needs hundreds, so it is drawn with Pillow in four colours. It has twice the size at which it is
shown, and the browser's scaling smooths its lines.
"""

import base64
import functools
import html
import io

from PIL import Image, ImageDraw, ImageFont

from grader.report import plot_axis
from grader.results import CostCurve

_WIDTH, _HEIGHT = 320, 160
_LEFT, _RIGHT, _TOP, _BOTTOM = 96, 2 * _WIDTH - 28, 50, 2 * _HEIGHT - 38
_PAPER, _INK, _EXPECTED, _ACTUAL = range(4)
_PALETTE = bytes.fromhex("ffffff 5f6980 2f6fde e2571b")


def illustrated(text: str, curve: CostCurve) -> str:
    """HTML with the text and then the plot, so that the text stands if Gradescope drops the image."""
    source = f"data:image/png;base64,{base64.b64encode(_png(curve)).decode()}"
    image = f'<img alt="Cost by iteration" width="{_WIDTH}" height="{_HEIGHT}" src="{source}">'
    return f"<pre>{html.escape(text, quote=False)}</pre>{image}"


def _png(curve: CostCurve) -> bytes:
    image = Image.new("P", (2 * _WIDTH, 2 * _HEIGHT), _PAPER)
    image.putpalette(_PALETTE)
    draw = ImageDraw.Draw(image)
    across, up = plot_axis.linear(curve.iterations, 0.03), plot_axis.of_costs(curve.actual, curve.expected)

    def x_of(iteration: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * across.share(iteration)

    def y_of(cost: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * min(max(up.share(cost), 0), 1)

    def write(text: str, x: float, y: float, align: float = 0, colour: int = _INK) -> None:
        letters = _lettering(text)
        draw.bitmap((round(x - align * letters.width), round(y - letters.height / 2)), letters, colour)

    draw.line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], _INK)
    for tick in across.ticks(4, whole=True):
        write(plot_axis.label(tick), x_of(tick), _BOTTOM + 20, align=0.5)
    for tick in up.ticks(4):
        write(plot_axis.label(tick), _LEFT - 10, y_of(tick), align=1)
    write("Cost by iteration", _LEFT, 18)
    write("yours", _RIGHT - 120, 18, align=1, colour=_ACTUAL)
    write("expected", _RIGHT, 18, align=1, colour=_EXPECTED)

    for costs, colour, size in ((curve.expected, _EXPECTED, 7), (curve.actual, _ACTUAL, 4)):
        points = list(zip(map(x_of, curve.iterations), costs, strict=True))
        line = [(x, y_of(cost)) for x, cost in points if cost is not None]
        draw.line(line, colour, width=size // 2 + 1)
        for x, cost in points:
            if cost is None or up.share(cost) > 1:
                # A cross at the top stands for a cost that is off the scale, or no number at all.
                draw.line(
                    [(x - 8, _TOP - 8), (x + 8, _TOP + 8), (x, _TOP), (x - 8, _TOP + 8), (x + 8, _TOP - 8)],
                    colour,
                    3,
                )
            else:
                draw.circle((x, y_of(cost)), size + 1, colour)

    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


@functools.lru_cache(maxsize=256)
def _lettering(text: str) -> Image.Image:
    """Setting type costs more than all the rest, and a class's plots share their labels."""
    font = _font()
    letters = Image.new("1", (int(font.getlength(text)) + 4, 28))
    ImageDraw.Draw(letters).text((0, 0), text, 1, font)
    return letters


@functools.cache
def _font() -> ImageFont.ImageFont | ImageFont.FreeTypeFont:
    return ImageFont.load_default(22)
