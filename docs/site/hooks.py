"""MkDocs hooks for what lies outside docs/, and for the checks that MkDocs lacks.

Each warning fails a strict build.
"""

import logging
import re
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from mkdocs.structure.files import File  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
CHANGELOG = ROOT / "CHANGELOG.md"
SOURCE_FOLDERS = ("benchmarks", "bindings", "examples", "include", "scripts", "src", "tests")
PAGE_NAME = r"(?<![\w/])docs/([a-z/-]+)\.md(?:#([\w-]+))?"

log = logging.getLogger("mkdocs.hooks.site")


def on_files(files: Any, config: Any) -> None:
    """Adds the changelog, Doxygen's pages and the search's polyfill to the site."""
    polyfill = ROOT / "node_modules/iframe-worker/shim/index.js"
    files.append(File.generated(config, "assets/iframe-worker.js", abs_src_path=str(polyfill)))
    changes = CHANGELOG.read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, CHANGELOG.name, content=changes))
    for path in sorted((ROOT / "build/reference").rglob("*.*")):
        name = str(path.relative_to(ROOT / "build"))
        files.append(File.generated(config, name, abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    """The site has no source files, so a link to one becomes its path in the repository."""

    def relink(link: re.Match[str]) -> str:
        text, relative = link.groups()
        target = (DOCS / page.file.src_uri).parent.joinpath(relative).resolve()
        if target == CHANGELOG:
            return link[0].replace("](../", "](")
        if target.is_relative_to(DOCS) or not target.exists():
            return link[0]  # MkDocs reports it if it is broken
        path = str(target.relative_to(ROOT))
        return f"`{path}`" if text.strip("`") in path else f"{text} (`{path}`)"

    return re.sub(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)", relink, markdown)


def on_page_content(html: str, **_: object) -> str:
    """GitHub needs a backslash before a bar in a table's code, and MkDocs would show it."""
    return re.sub(r"<td>.*</td>", lambda cell: cell[0].replace("\\|", "|"), html)


class BuiltPage(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors = {""}
        self.links: list[str] = []
        self.loads: list[str] = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in ("id", "name"):
                self.anchors.add(value)
            elif value and name in ("href", "src"):
                (self.links if tag == "a" else self.loads).append(value)


def on_post_build(config: Any) -> None:
    site = Path(config.site_dir)
    pages = {path: BuiltPage(path) for path in site.rglob("*.html")}

    for path, page in pages.items():
        for url in page.loads:
            if urlsplit(url).netloc:
                log.warning("%s loads %s from the network.", path.relative_to(site), url)
        # MkDocs checks neither Doxygen's pages nor scripts. Its 404 page is only for a server.
        for link in map(urlsplit, page.links + page.loads if path.name != "404.html" else []):
            if not link.scheme and not (path.parent / unquote(link.path)).exists():
                log.warning("%s has a broken link to %s.", path.relative_to(site), link.path)

    readme = ROOT / "README.md"
    for target in set(re.findall(r"\]\(([^):#]+)[)#]", readme.read_text(encoding="utf-8"))):
        if not (ROOT / target).exists():
            log.warning("README.md has a broken link to %s.", target)

    sources = [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")]
    for source in filter(Path.is_file, [readme, *sources]):
        text = source.read_text(encoding="utf-8", errors="replace")
        for name, anchor in set(re.findall(PAGE_NAME, text)):
            named = pages.get(site / f"{name}.html")
            if named is None or anchor not in named.anchors:
                log.warning("%s names docs/%s.md%s, which does not exist.",
                            source.relative_to(ROOT), name, anchor and "#" + anchor)
