"""How tables and pages look at a prompt and in a notebook."""

import html
import shutil
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

SHOWN_ROWS = 20
_WIDEST_CELL = 60
_WIDEST_LINE = 200  # where there is no terminal
# These columns are never shortened.
_SENTENCES = {"message", "fix", "evidence", "help", "missing"}

Rows = Sequence[Mapping[str, Any]]


def _text_of(value: object) -> str:
    if isinstance(value, tuple):
        return "/".join(value) or "-"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return "-" if value is None else str(value)


def _shortened(text: str) -> str:
    text = text if text.isprintable() else repr(text)[1:-1]
    return text if len(text) <= _WIDEST_CELL else text[:_WIDEST_CELL - 3] + "..."


def _titles_with_values(rows: Rows) -> list[str]:
    return [title for title in rows[0] if any(row[title] is not None for row in rows)]


def _footer(rows: Rows, total: int) -> str:
    return f"The first {len(rows)} of {total:,} rows." if total > len(rows) else ""


def table_as_text(rows: Rows, total: int) -> str:
    if not rows:
        return "No rows."
    titles = _titles_with_values(rows)
    if any(title in _SENTENCES for title in titles):
        blocks = ["\n".join(f"{title}: {_text_of(row[title])}" for title in titles) for row in rows]
        return "\n\n".join([*blocks, _footer(rows, total)]).rstrip()
    grid = [titles] + [[_shortened(_text_of(row[title])) for title in titles] for row in rows]
    widths = [max(map(len, column)) for column in zip(*grid)]
    room = shutil.get_terminal_size(fallback=(_WIDEST_LINE, 0)).columns
    shown = max(1, sum(end <= room + 2 for end in accumulate(width + 2 for width in widths)))
    lines = ["  ".join(map(str.ljust, line[:shown], widths)).rstrip() for line in grid]
    if shown < len(widths):
        lines.append(f"More columns: {', '.join(grid[0][shown:])}.")
    return "\n".join([*lines, _footer(rows, total)]).rstrip()


def _with_unit(nanoseconds: float) -> str:
    for unit, size in ("s", 1e9), ("ms", 1e6), ("us", 1e3):
        if abs(nanoseconds) >= size:
            return f"{nanoseconds / size:.5g} {unit}"
    return f"{nanoseconds:.4g} ns"


def _cell_as_html(title: str, value: object) -> str:
    text = _text_of(value)
    if title in _SENTENCES or (title == "verdict" and len(text) > _WIDEST_CELL):
        return f'<td style="text-align: left; min-width: 20em">{html.escape(text)}</td>'
    is_number = isinstance(value, (int, float))
    shown = (_with_unit(value) if isinstance(value, (int, float)) and title.endswith("_ns")
             else _shortened(text))
    # The whole name, or the exact time, shows under the pointer.
    tooltip = f' title="{html.escape(text)}"' if shown != text else ""
    return (f'<td style="white-space: nowrap; text-align: {"right" if is_number else "left"}"'
            f"{tooltip}>{html.escape(shown)}</td>")


def table_as_html(rows: Rows, total: int) -> str:
    if not rows:
        return paragraph("No rows.")
    titles = _titles_with_values(rows)
    head = "".join(paragraph(title, "th") for title in titles)
    body = "".join("<tr>%s</tr>" % "".join(_cell_as_html(title, row[title]) for title in titles)
                   for row in rows)
    # The classes keep Jupyter from typesetting a name with dollar signs.
    return ('<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto"><table>'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
            + paragraph(_footer(rows, total)))


def paragraph(text: str, tag: str = "p") -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>" if text else ""


def page_in_frame(page: str) -> str:
    """The frame keeps the page's scripts and styles apart from the notebook's."""
    # Without this, a link to a section of the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return ('<iframe title="gpuprof report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 0" srcdoc="{html.escape(page)}"></iframe>')
