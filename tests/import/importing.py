"""What the tests of the importers share."""

import collections
import os
import sqlite3

from running import Case

SAMPLES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "data", "import")


def sample(name):
    return os.path.join(SAMPLES, name)


def text_of(name):
    with open(sample(name)) as file:
        return file.read()


def write(name, content):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def database_from(script, change="", name="trace.db"):
    """Runs a sample's SQL and then the change, and returns the database's name."""
    if os.path.exists(name):
        os.remove(name)
    connection = sqlite3.connect(name)
    connection.executescript("PRAGMA synchronous = OFF;" + text_of(script) + change)
    connection.close()
    return name


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def totals(summary):
    """For kernels, copies and fills: how many, and their nanoseconds."""
    found = collections.defaultdict(lambda: (0, 0))
    for row in summary["gpu_activities"]:
        kind = row["kind"].split("_")[0]
        found[kind] = (found[kind][0] + row["calls"], found[kind][1] + (row["total_ns"] or 0))
    return dict(found)


class ImportCase(Case):
    def operations(self, *files):
        return self.report(*files, view="gpu-trace")["gpu_trace"]

    def path(self, *arguments):
        """The critical path, whose segments must tile its window."""
        found = self.report(*arguments, view="critical-path")
        segments = found["segments"]
        for before, after in zip(segments, segments[1:]):
            self.assertEqual(before["start_ns"] + before["duration_ns"], after["start_ns"])
        self.assertEqual(sum(one["duration_ns"] for one in segments), found["window_ns"])
        return found

    def refuses(self, content, *words, name="trace"):
        done = self.gpuprof("report", write(name, content), status=2)
        self.assertEqual(done.stdout, "")
        for word in (name,) + words:
            self.assertIn(word, done.stderr)
