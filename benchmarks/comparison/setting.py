"""What a comparison was asked for."""

import os
from dataclasses import dataclass


class Unavailable(Exception):
    """This machine or build cannot run a section."""


@dataclass(frozen=True)
class Setting:
    build: str
    generations: int
    peers: bool
    nsys: str | None
    intel_layer: str | None
    baseline: str | None

    def program(self, name: str) -> str:
        return self._built("bin", name)

    def library(self, name: str) -> str:
        return self._built("lib", f"lib{name}.so")

    def _built(self, folder: str, name: str) -> str:
        path = os.path.join(self.build, folder, name)
        if not os.path.exists(path):
            raise Unavailable(f"{name} was not built")
        return path
