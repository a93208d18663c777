"""An empty scope, recorded and switched off. scope_benchmark takes the samples."""

import subprocess

from .figures import Figures
from .setting import Setting


def compare(setting: Setting) -> None:
    groups = {"recorded": Figures(), "off": Figures()}
    for generation in range(setting.generations):
        done = subprocess.run([setting.program("scope_benchmark")], check=True, text=True,
                              stdout=subprocess.PIPE)
        for line in done.stdout.splitlines():
            group, variant, value = line.split("\t")
            if setting.peers or variant not in ("Tracy", "NVTX"):
                groups[group].add(variant, generation, float(value))
    for peer, group in [("Tracy", "recorded"), ("NVTX", "off")]:
        if setting.peers and peer not in groups[group].samples:
            print(f"left out: the build found no {peer}")
    groups["recorded"].show("A recorded scope, ns", over=("floor",))
    groups["off"].show("A scope that is switched off, ns", above=("empty call",))
