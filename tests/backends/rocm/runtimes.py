"""Starts programs on the HIP runtime that the test's environment names."""

import os

from running import GPUPROF, Case

VERSION = tuple(map(int, os.environ["HIP_VERSION"].split(".")))
SIMULATED = {"LD_PRELOAD": os.environ["SIMULATOR"]}


def claiming(version):
    return {"LD_PRELOAD": f"{os.environ['FAKE_VERSION']}:{os.environ['SIMULATOR']}",
            "FAKE_HIP_VERSION": str(version)}


def on_runtime(*command, env):
    """Only this command gets the runtime's libraries, which may include a C library."""
    settings = dict(env, LD_LIBRARY_PATH=os.environ["HIP_FOLDERS"])
    loader = [os.environ["HIP_LOADER"]] if os.environ["HIP_LOADER"] else []
    return ["env", *(f"{name}={value}" for name, value in settings.items()), *loader, *command]


class RocmCase(Case):
    def under_run(self, *arguments, env):
        """The last argument is the command, as a list."""
        self.done = self.call(GPUPROF, "run", "-f", "-o", "out", *arguments[:-1],
                              *on_runtime(*arguments[-1], env=env))
        return self.report("out")
