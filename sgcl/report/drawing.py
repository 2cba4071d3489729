"""The figures' common look. No meaning rests on colour alone: lines differ in dashes, and points in shape."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

# From Okabe and Ito's palette. They also differ in lightness.
BLUE, ORANGE, GREY, PALE = "#0072b2", "#e69f00", "#555555", "#a8cfe6"
# In inches: the text of a two-column paper.
WIDTH = 6.5
DOTS_AN_INCH = 240
_FONT = "DejaVu Sans"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.labelsize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
}


@contextmanager
def common_style(names: Iterable[str]) -> Iterator[None]:
    """The style, with fonts for the names of systems and test sets, which may be in any script."""
    with style.context(["default", _STYLE | {"font.family": _fonts_for("".join(names))}]):
        yield


def _fonts_for(text: str) -> list[str]:
    fonts, missing = [_FONT], set(map(ord, text)) - _characters(font_manager.findfont(_FONT))
    # matplotlib's own list is cached, and lacks the fonts that were installed since.
    for path in sorted(font_manager.findSystemFonts()) if missing else ():
        try:
            if found := missing & _characters(path):
                font_manager.fontManager.addfont(path)
                fonts.append(font_manager.get_font(path).family_name)
                missing -= found
        except (RuntimeError, NotImplementedError):
            continue
        if not missing:
            break
    return fonts


def _characters(font_file: str) -> set[int]:
    return set(font_manager.get_font(font_file).get_charmap())


def single(height: float = 2.6) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.subplots()


def panels(
    titles: Sequence[str], x_label: str, y_label: str, height: float | None = None, share_x: bool = True
) -> tuple[Figure, list[Axes]]:
    """A panel for each title, with a common scale. A dozen lines in one panel could not be told apart."""
    rows = math.ceil(len(titles) / 4)
    columns = math.ceil(len(titles) / rows)
    figure = Figure((WIDTH, 0.6 + rows * (height or (1.7 if rows == 1 else 1.25))), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharex=share_x, sharey=True, squeeze=False).flat)
    for unused in range(len(titles), len(grid)):
        grid[unused].remove()
        grid[unused - columns].tick_params(labelbottom=True)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
        axes.grid(axis="y")
        axes.xaxis.set_major_locator(MaxNLocator(8 if columns == 1 else 4, steps=[1, 2, 2.5, 5, 10]))
    figure.supxlabel(x_label)
    figure.supylabel(y_label)
    return figure, grid[: len(titles)]


def in_thousands() -> FuncFormatter:
    def short(value: float, _: int) -> str:
        return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e3 else f"{value:g}"

    return FuncFormatter(short)


def add_legend(figure: Figure) -> None:
    """Put one legend above all panels, with each label once."""
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if handles:
        figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=len(handles))


def save(figure: Figure, folder: Path, name: str) -> bytes:
    """Returns the PNG file's content."""
    figure.savefig(folder / f"{name}.png", dpi=DOTS_AN_INCH)
    # Laying out takes longer than drawing.
    figure.set_layout_engine("none")
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    return (folder / f"{name}.png").read_bytes()
