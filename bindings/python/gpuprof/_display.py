"""How tables and pages look at a prompt and in a notebook."""

import html
import shutil
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

SHOWN_ROWS = 20
_WIDEST_CELL = 60
_WIDEST_LINE = 200  # where there is no terminal

Rows = Sequence[Mapping[str, Any]]


def _text_of(value: object) -> str:
    if isinstance(value, tuple):
        return "/".join(value)
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return "-" if value is None else str(value)


def _grid_of(rows: Rows) -> list[list[str]]:
    """The titles and then the rows, without the columns that have no value."""
    titles = [title for title in rows[0] if any(row[title] is not None for row in rows)]
    return [titles] + [[_text_of(row[title]) for title in titles] for row in rows]


def _footer(rows: Rows, total: int) -> str:
    return f"The first {len(rows)} of {total:,} rows." if total > len(rows) else ""


def table_as_text(rows: Rows, total: int) -> str:
    def fitted(cell: str) -> str:
        cell = cell if cell.isprintable() else repr(cell)[1:-1]
        return cell if len(cell) <= _WIDEST_CELL else cell[:_WIDEST_CELL - 3] + "..."

    if not rows:
        return "No rows."
    grid = [[fitted(cell) for cell in line] for line in _grid_of(rows)]
    widths = [max(map(len, column)) for column in zip(*grid)]
    room = shutil.get_terminal_size(fallback=(_WIDEST_LINE, 0)).columns
    shown = max(1, sum(end <= room + 2 for end in accumulate(width + 2 for width in widths)))
    lines = ["  ".join(map(str.ljust, line[:shown], widths)).rstrip() for line in grid]
    if shown < len(widths):
        lines.append(f"More columns: {', '.join(grid[0][shown:])}.")
    return "\n".join([*lines, _footer(rows, total)]).rstrip()


def table_as_html(rows: Rows, total: int) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    if not rows:
        return paragraph("No rows.")
    titles, *grid = _grid_of(rows)
    # The classes keep Jupyter from typesetting a name with dollar signs.
    return ('<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto"><table>'
            f"<thead>{line('th', titles)}</thead>"
            f"<tbody>{''.join(line('td', cells) for cells in grid)}</tbody></table></div>"
            + paragraph(_footer(rows, total)))


def paragraph(text: str, tag: str = "p") -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>" if text else ""


def page_in_frame(page: str) -> str:
    """The frame keeps the page's scripts and styles apart from the notebook's."""
    return ('<iframe title="gpuprof report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 0" srcdoc="{html.escape(page)}"></iframe>')
