"""What the scripts that drive the gpuprof command share."""

import collections
import json
import os
import subprocess
import sys
import tempfile
import time
import unittest

GPUPROF = os.environ["GPUPROF"]
# With a sanitizer, a backlog of spans can take longer than an exit waits by default.
PATIENT = ("--stop-timeout", "60")


def program(name):
    return os.path.join(os.path.dirname(GPUPROF), name)


def recording_of(name):
    """A real program's capture from a GPU."""
    return os.path.join(os.path.dirname(__file__), "..", "data", "programs", name + ".gpuprof.gz")


def sampled(inputs):
    """All of them, or every third in a build that is slow because of a sanitizer."""
    return list(inputs)[::3 if os.environ.get("GPUPROF_TEST_SAMPLED") == "1" else 1]


def skip_all(reason):
    print("skipped:", reason)
    sys.exit(77)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def calls_by(key, rows):
    counts = collections.Counter()
    for row in rows:
        counts[row[key]] += row["calls"]
    return counts


def kernels(summary):
    return calls_by("kind", summary["gpu_activities"])["kernel"]


def scopes(summary):
    return {"/".join(row["path"]): row for row in summary["scopes"]}


def codes(report):
    return [said["code"] for said in report["diagnostics"]]


class Case(unittest.TestCase):
    """Each test works in an empty folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def call(self, *command, status=0, env=None, **options):
        done = subprocess.run(command, capture_output=True, text=True, timeout=300,
                              env=dict(os.environ, **(env or {})), **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def gpuprof(self, *arguments, **options):
        return self.call(GPUPROF, *arguments, **options)

    def start(self, *command, env=None, **options):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   text=True, env=dict(os.environ, **(env or {})), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def report(self, *files, view="summary"):
        return json.loads(self.gpuprof("report", *files, "--view", view, "--format", "json").stdout)

    def record(self, *arguments, **options):
        """The summary of a run that must have lost nothing."""
        self.done = self.gpuprof("run", "-f", "-o", "out", *arguments, **options)
        summary = self.report("out")
        self.assertTrue(summary["complete"], summary["diagnostics"])
        return summary
