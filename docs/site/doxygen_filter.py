"""Prints a public header with its plain comments marked up for Doxygen.

The headers are written to be read as they are, so they have no Doxygen commands.
"""

import re
import sys
from pathlib import Path

# Strings come first, so that a comment's marks inside one are left alone.
TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|/\*(?s:.*?)\*/|//.*(?:\n *//.*)*')


def text_of(comment: str) -> str:
    text = re.sub(r"^ *(?:/\*|//+<?) ?| ?\*/$", "", comment, flags=re.M)
    if comment.startswith("/*"):
        text = re.sub(r"^ +", "", text, flags=re.M)
    # Outside code spans and indented examples, these characters would be commands or HTML.
    text = re.sub(r"(`[^`]*`|^ {2}.*)|[<>@\\&#%]", lambda m: m[1] or "\\" + m[0], text, flags=re.M)
    text = re.sub(r"(?:^ {2}.*\n?)+", lambda m: f"@code\n{m[0].rstrip()}\n@endcode\n", text,
                  flags=re.M)
    return re.sub(r"docs/([a-z/-]+)\.md", r'<a href="../\1.html">\1.md</a>', text)


def marked_up(header: str, is_c: bool) -> str:
    def mark(match: re.Match[str]) -> str:
        comment = match[0]
        if comment.startswith('"') or "NOLINT" in comment:
            return comment
        if match.start() == 0:
            return f"/** @file\n{text_of(comment)} */"
        follows_code = header[:match.start()].rpartition("\n")[2].strip()
        if comment.startswith("///"):
            parts = re.split(r"\n *(?=///[^<])", comment, maxsplit=1) if follows_code else [comment]
            return "\n".join(f"/**{'<' * part.startswith('///<')} {text_of(part)} */"
                             for part in parts)
        if follows_code:
            return f"/**< {text_of(comment)} */" if is_c else comment
        is_heading = header.startswith("\n\n", match.end())
        if (is_c and not is_heading) or header.startswith("\nGPUPROF_API", match.end()):
            return f"/*! {text_of(comment)} */"
        return comment

    def repeat(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"(?<=;\n)(?=GPUPROF_API)", lambda _: match[1], match[2])

    # A plain comment describes all the functions that follow it, up to a blank line or a comment.
    return re.sub(r"(/\*! (?s:.*?)\*/\n)((?:(?! */\*).+\n)*)", repeat, TOKEN.sub(mark, header))


if __name__ == "__main__":
    path = Path(sys.argv[1])
    print(marked_up(path.read_text(encoding="utf-8"), path.suffix == ".h"))
