"""Collectives in made-up traces of PyTorch and Nsight Systems, whose waits are known."""

import json
import random
import struct
import unittest

from importing import ImportCase, database_from, pick, write
from running import codes

KERNEL = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"


def described(name, ranks, elements_in, elements_out=None, dtype="Float", **more):
    return {"Collective name": name, "In msg nelems": elements_in, "dtype": dtype,
            "Out msg nelems": elements_out or elements_in, "Group size": len(ranks),
            "Process Group Name": "1", "Process Group Ranks": str(ranks), **more}


def kineto(rank, ranks, calls, in_operator=False, host="node", clock=0):
    """Each call is a start and an end in microseconds, and its description."""
    events = []

    def add(category, name, start, length, **arguments):
        events.append({"ph": "X", "cat": category, "name": name, "pid": 100 + rank, "tid": 7,
                       "ts": 5000000 + clock + start, "dur": length, "args": arguments})

    add("user_annotation", "train", -1000 * rank - 100, 50)
    for number, (start, end, description) in enumerate(calls, 1):
        link = {"External id": 500 + number}
        add("cpu_op", "record_param_comms", start - 20, 15, **link, **description)
        add("cuda_runtime", "cuLaunchKernelEx", start - 15, 5, correlation=number, **link)
        add("kernel", KERNEL, start, end - start, device=rank, stream=7, correlation=number,
            **link, **({} if in_operator else description))
    random.Random(rank).shuffle(events)
    return write(f"rank{rank}.json", json.dumps({
        "traceEvents": events, "distributedInfo": {"rank": rank, "world_size": ranks},
        "host_name": host}))


class Collectives(ImportCase):
    def view(self, *files):
        return self.report(*files, view="collectives")

    def sizes(self, found):
        return sorted(pick(found["collectives"], "name", "bytes", "calls"))

    def waits(self, found):
        return [rank["wait_ns"] for rank in found["ranks"]]

    def test_sizes_are_those_of_nccl_tests(self):
        ranks = [0, 1, 2, 3]
        descriptions = [described("allreduce", ranks, 100, dtype="BFloat16"),
                        described("_allgather_base", ranks, 10, 40),
                        described("_reduce_scatter_base", ranks, 80, 20),
                        described("all_to_allv", ranks, 12, 16, dtype="Long"),
                        described("broadcast", ranks, 5, dtype="NoSuchType")]
        calls = [(100 * at, 100 * at + 50, one) for at, one in enumerate(descriptions)]
        for in_operator in (False, True):
            self.assertEqual(self.sizes(self.view(kineto(0, 4, calls, in_operator))),
                             [("AllGather", 160, 1), ("AllReduce", 200, 1), ("AllToAll", 96, 1),
                              ("Broadcast", None, 1), ("ReduceScatter", 320, 1)])

    def test_groups_that_share_a_name_stay_apart(self):
        for hosts in ("aaaa", "abab"):
            files = []
            for rank, start in enumerate([0, 300, 500, 500]):
                group, end = ([0, 1], 400) if rank < 2 else ([2, 3], 700)
                calls = [(1000 * step + start, 1000 * step + end,
                          described("allreduce", group, 8 + step)) for step in range(10)]
                files.append(kineto(rank, 4, calls, host=hosts[rank],
                                    clock=3000000 * (hosts[rank] == "b")))
            found = self.view(*files)
            self.assertEqual(pick(found["ranks"], "rank", "host"), list(enumerate(hosts)))
            self.assertEqual(self.waits(found), [3000000, 0, 0, 0])
            self.assertEqual(found["straggler_rank"], 1)
            self.assertNotIn("collectives_by_name", codes(found))

    def test_sequence_numbers_match_windows_that_are_a_step_apart(self):
        files = [kineto(rank, 2, [(1000 * step + 200 * rank, 1000 * step + 300,
                                   described("allreduce", [0, 1], 8, Seq=step + 1))
                                  for step in range(rank, rank + 5)]) for rank in (0, 1)]
        self.assertEqual(self.waits(self.view(*files)), [800000, 0])

    def test_a_transfer_finds_its_other_end_by_global_ranks(self):
        long_list = {"Process Group Ranks": "[1, 3, 5, ..., 127]", "Group size": 64}
        for more in ({}, long_list):
            send = described("send", [3, 71], 8, Seq=4, **{"Dst Rank": 71}, **more)
            receive = described("recv", [3, 71], 8, Seq=9, **{"Src Rank": 3}, **more)
            found = self.view(kineto(3, 128, [(200, 300, send)]),
                              kineto(71, 128, [(0, 300, receive)]))
            self.assertEqual(self.sizes(found), [("SendRecv", 32, 1)])
            self.assertEqual(self.waits(found), [0, 200000])

    def nsight(self, change=""):
        return self.view(database_from("nsight_nccl.sql", change, "nccl.sqlite"))

    def test_merged_ranks_give_what_their_own_files_do(self):
        files = [kineto(rank, 2, [(100 + 50 * rank, 300, described("allreduce", [0, 1], 8))],
                        host="") for rank in range(2)]

        def by_label(rank, event):  # as SGLang does
            event["pid"] = f"[TP{rank:02}] 7"

        def by_argument(rank, event):  # as TraceLens does
            event["args"].update(rank=rank, pid_raw=event["pid"])

        def by_name(rank, event):
            return {"ph": "M", "name": "process_name", "pid": event["pid"],
                    "args": {"name": f"RANK {rank} - CPU"}}

        def merged(mark):
            events = []
            for rank, name in enumerate(files):
                with open(name) as file:
                    trace = json.load(file)
                # Kineto starts a file with host events.
                for event in sorted(trace["traceEvents"], key=lambda one: one["cat"] == "kernel"):
                    events += filter(None, [event, mark(rank, event)])
            return self.view(write("merged.json", json.dumps({**trace, "traceEvents": events})))

        apart = self.view(*files)
        self.assertEqual(self.waits(apart), [50000, 0])
        for mark in by_label, by_argument, by_name:
            found = merged(mark)
            self.assertEqual(found["collectives"], apart["collectives"])
            self.assertEqual(pick(found["ranks"], "rank", "wait_ns"), [(0, 50000), (1, 0)])
        for label in "[TP00-DP0{}] 7", "trace-{}", "[TP00] 1{}":
            found = merged(lambda rank, event: event.update(pid=label.format(rank)))
            self.assertEqual(pick(found["ranks"], "rank", "wait_ns"), [(None, 50000), (None, 0)])

    def test_nsight_payloads_and_groups(self):
        found = self.nsight()
        self.assertEqual(self.sizes(found), [("AllReduce", 4096, 1), ("SendRecv", 256, 2)])
        self.assertEqual(self.waits(found), [3000, 1000])
        self.assertEqual(pick(found["ranks"], "host"), [("node",), ("node",)])
        self.assertNotIn("collectives_by_name", codes(found))

    def test_nsight_without_the_communicators_creation(self):
        found = self.nsight("DELETE FROM NVTX_EVENTS WHERE text = 'ncclCommInitRank';")
        self.assertEqual(self.sizes(found), [("AllReduce", 4096, 1), ("SendRecv", None, 1)])
        self.assertEqual(self.waits(found), [3000, 1000])

    def test_nsight_with_payloads_that_are_cut_short(self):
        head = struct.pack("<4Q", 1, 16777221, 24, 56).hex()
        found = self.nsight(f"UPDATE NVTX_EVENTS SET binaryData = x'{head}00';")
        self.assertEqual(self.sizes(found), [("AllReduce", None, 1), ("SendRecv", None, 1)])
        self.assertIn("no_nccl_payloads", codes(self.report("nccl.sqlite")))


if __name__ == "__main__":
    unittest.main()
