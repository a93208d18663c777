"""A process for each variant, since CUPTI and layers belong to a whole process. All stay alive and
take turns, so that a round's measurements are milliseconds apart."""

import contextlib
import glob
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .figures import Figures
from .setting import Setting, Unavailable


@dataclass
class Variant:
    tool: str  # a name in tools.py
    environment: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    leaves: str = "log"  # the files that show that a tool without a count did record


class Worker:
    def __init__(self, setting: Setting, passes: str, variant: Variant, folder: str) -> None:
        os.mkdir(folder)
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(os.path.join(folder, "socket"))
        self.listener.listen()
        self.log = os.path.join(folder, "log")
        environment = dict(os.environ, PYTHONDONTWRITEBYTECODE="1", **variant.environment)
        paths = [os.path.dirname(os.path.dirname(__file__)), os.environ.get("PYTHONPATH", "")]
        environment["PYTHONPATH"] = os.pathsep.join(paths).rstrip(os.pathsep)
        command = [sys.executable, "-m", "comparison.worker", setting.library(passes), variant.tool]
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                variant.wrapper + command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                stdout=log, stderr=log)

    def connect(self) -> None:
        self.listener.settimeout(0.2)
        while not hasattr(self, "channel"):
            with contextlib.suppress(TimeoutError):
                self.channel = self.listener.accept()[0].makefile("rw")
            if self.process.poll() is not None:
                raise self.failure()

    def failure(self) -> Exception:
        status = self.process.wait()
        with open(self.log, errors="replace") as log:
            text = log.read().strip()
        if status == 77:
            return Unavailable(text.removeprefix("skipped: "))
        return RuntimeError(f"a worker ended:\n{text}")

    def ask(self, *request: object) -> Any:
        self.send(*request)
        return self.receive()

    def send(self, *request: object) -> None:
        print(json.dumps(request), file=self.channel, flush=True)

    def receive(self) -> Any:
        if answer := self.channel.readline():
            return json.loads(answer)
        raise self.failure()

    def close(self) -> None:
        self.listener.close()
        if hasattr(self, "channel"):
            with contextlib.suppress(OSError):
                self.channel.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def generation_of(setting: Setting, passes: str,
                  variants: dict[str, Variant]) -> Iterator[dict[str, Worker]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as closing:
        workers = {}
        for index, (name, variant) in enumerate(variants.items()):
            workers[name] = Worker(setting, passes, variant, os.path.join(folder, str(index)))
            closing.callback(workers[name].close)
        for worker in workers.values():
            worker.connect()
        yield workers
        closing.close()
        for name, worker in workers.items():
            if not glob.glob(variants[name].leaves, root_dir=os.path.dirname(worker.log)):
                print(f"warning: {name} left no file, and may have recorded nothing")


def ask_all(workers: dict[str, Worker], *request: object) -> dict[str, Any]:
    """All at once, for requests that are not timed."""
    for worker in workers.values():
        worker.send(*request)
    return {name: worker.receive() for name, worker in workers.items()}


def take_turns(workers: dict[str, Worker], figures: Figures, generation: int, rounds: int,
               *request: object) -> None:
    names = list(workers)
    for turn in range(rounds):
        first = (generation + turn) % len(names)
        answers = {name: workers[name].ask(*request) for name in names[first:] + names[:first]}
        for name in names:
            figures.add(name, generation, answers[name])
