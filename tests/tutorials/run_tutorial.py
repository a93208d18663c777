"""Follows a page of docs/tutorials/ in an empty folder, and checks the output that it shows.

Usage: run_tutorial.py PAGE

The language of a fenced block decides what happens to it:

    sh       It runs in the page's one bash, and every command must succeed.
    python   It runs in the page's one Python interpreter, as in a notebook.
    text     Each of its lines must be in the output of the last block that ran, in any order.
             Times, percentages and "..." match anything, but counts and sizes must be equal.

Comments on the lines before a block, which readers do not see, change that:

    <!-- test: save FILE -->     Write the block to FILE.
    <!-- test: edit FILE -->     Apply the block, a diff without headers, to FILE.
    <!-- test: only TEXT -->     Check only this part of a text block, because the rest depends on
                                 timing. It can be repeated.
    <!-- test: skip REASON -->   Ignore the block.

Any other block is an error, so that none goes untested by accident. These comments can stand
anywhere, and skip the whole page with status 77 if the machine lacks something:

    <!-- test: needs backend cuda -->    `gpuprof doctor` must list a device of this backend.
    <!-- test: needs module torch -->    Python must find this module.

`gpuprof` must be on the PATH. GPUPROF_TEST_PYTHON is the full path of the interpreter for Python
blocks and for the commands `python` and `python3`. By default it is the one that runs this script.
"""

import collections
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = os.environ.get("GPUPROF_TEST_PYTHON") or sys.executable
COMMENT = r"<!-- test: (\w+) (.+?) -->"
BLOCK = rf"^(?P<comments>(?:{COMMENT}\n+)*)(?P<fence> *```)(?P<language>\w*).*\n" \
        r"(?P<body>(?s:.*?))^(?P=fence)$"
TIMING = r"[-+]?\d+(?:\.\d+)?(?:(?:ns|us|ms|s)\b|%)"
FINISHED = "The tutorial's block has finished."

# Each interpreter runs the files whose names arrive on the descriptor in its last argument.
INTERPRETERS = {
    "sh": ["bash", "-euo", "pipefail", "-c",
           f'while read -r -u "$0" block_file; do source "$block_file"; echo "{FINISHED}"; done'],
    "python": [PYTHON, "-u", "-c", f"""
import sys
names = {{"__name__": "__main__"}}
for line in open(int(sys.argv.pop())):
    with open(line.strip(), encoding="utf-8") as file:
        exec(compile(file.read(), file.name, "exec"), names)
    print("{FINISHED}")
"""],
}

Block = collections.namedtuple("Block", "line language body comments")


class Failure(Exception):
    pass


class Interpreter(contextlib.AbstractContextManager):
    """A bash or a Python that keeps its variables from one block to the next."""

    def __init__(self, language):
        reader, writer = os.pipe()
        self.requests = open(writer, "w")
        self.process = subprocess.Popen(
            [*INTERPRETERS[language], str(reader)], pass_fds=[reader], stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace")
        os.close(reader)

    def __exit__(self, failure, *_):
        self.requests.close()
        print(self.process.communicate()[0], end="")
        if self.process.returncode != 0 and not failure:
            raise Failure(f"the interpreter ended with status {self.process.returncode}")

    def run(self, path):
        print(path, file=self.requests, flush=True)
        output = ""
        for line in self.process.stdout:
            text, finished, _ = line.partition(FINISHED)
            print(text, end="", flush=True)
            output += text
            if finished:
                return output
        raise Failure(f"the block ended with status {self.process.wait()}")


def blocks_of(page):
    for match in re.finditer(BLOCK, page, re.M):
        yield Block(page.count("\n", 0, match.start("fence")) + 1, match["language"], match["body"],
                    [one for one in re.findall(COMMENT, match["comments"]) if one[0] != "needs"])


def is_present(need):
    kind, _, name = need.partition(" ")
    if kind == "backend":
        doctor = json.loads(subprocess.check_output(["gpuprof", "doctor", "--format", "json"]))
        devices = {backend["name"]: backend["devices"] for backend in doctor["backends"]}
        if name in devices:
            return bool(devices[name])
    elif kind == "module":
        find = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
        return subprocess.run([PYTHON, "-c", find, name]).returncode == 0
    raise Failure(f"unknown need: {need}")


def edit(path, diff):
    def lines_without(sign):
        return "".join(line[1:] + "\n" for line in diff.splitlines() if not line.startswith(sign))

    text = path.read_text(encoding="utf-8")
    old = lines_without("+")
    if text.count(old) != 1:
        raise Failure(f"the diff fits {text.count(old)} places in {path}")
    path.write_text(text.replace(old, lines_without("-")), encoding="utf-8")


def contains(output, claim):
    def without_timings(line):
        return " ".join(re.sub(TIMING, "TIMING", line).split())

    pattern = ".*".join(re.escape(part.strip()) for part in without_timings(claim).split("..."))
    return any(re.search(rf"(?<!\w){pattern}(?!\w)", without_timings(line))
               for line in output.splitlines())


def check(output, shown, claims):
    """Returns the number of claims, which by default are the lines that the page shows."""
    claims = claims or [line for line in shown.splitlines() if line.strip(" .")]
    for claim in claims:
        if not contains(shown, claim):
            raise Failure(f"the block does not show: {claim}")
        if not contains(output, claim):
            raise Failure(f"the output lacks: {claim}")
    return len(claims)


def follow(page, scripts):
    interpreters = {}
    output = ""
    checked = 0
    with contextlib.ExitStack() as running:
        for block in blocks_of(page):
            actions = {action for action, _ in block.comments}
            arguments = [argument for _, argument in block.comments]
            print(f"--- line {block.line}:", *actions or [block.language], *arguments, flush=True)
            if actions == {"save"}:
                Path(arguments[0]).write_text(block.body, encoding="utf-8")
            elif actions == {"edit"}:
                edit(Path(arguments[0]), block.body)
            elif actions <= {"only"} and block.language == "text":
                checked += check(output, block.body, arguments)
            elif not actions and block.language in INTERPRETERS:
                if block.language not in interpreters:
                    interpreters[block.language] = running.enter_context(
                        Interpreter(block.language))
                script = scripts / f"line_{block.line}"
                script.write_text(block.body, encoding="utf-8")
                output = interpreters[block.language].run(script)
            elif actions != {"skip"}:
                raise Failure("nothing says how to test this block")
    if checked == 0:
        raise Failure("the page shows no output to check")
    print(f"All {checked} claims hold.")


def main(path):
    page = path.read_text(encoding="utf-8")
    for action, need in re.findall(COMMENT, page):
        if action == "needs" and not is_present(need):
            print(f"skipped: {path.name} needs the {need}")
            return 77
    with tempfile.TemporaryDirectory() as scripts, tempfile.TemporaryDirectory() as folder:
        # A symbolic link would take the interpreter out of its virtual environment.
        for name in ("python", "python3"):
            wrapper = Path(scripts, name)
            wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(PYTHON)} "$@"\n')
            wrapper.chmod(0o755)
        os.environ["PATH"] = scripts + os.pathsep + os.environ["PATH"]
        os.chdir(folder)
        follow(page, Path(scripts))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1])))
    except Failure as failure:
        sys.exit(f"{sys.argv[1]}: {failure}")
