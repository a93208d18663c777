"""The fast path of the JSON reader must read what the general parser reads.

The fast path takes the objects that follow another object in an array. So the same events, with a
null after each, go through the general parser alone.
"""

import random
import unittest

from importing import ImportCase, write
from running import sampled

NAMES = ['"gemm"', r'"a\"},{\"b"', r'"caf\u00e9 \ud83d\ude00"', '"größe"', r'"tab\there\\"', '""',
         '"},{"']
NAMES_TO_REPAIR = [r'"C:\dir\x"', '"raw\ttab"']
EXTRAS = ['"x":1e3', '"x":-0', '"x":[[1,2],[],["a"]]', '"x":{"y":{"z":[true,null]}}', '"x":[{}]',
          r'"k\u0065y":1', '"x":123456789012345678901234567890', '"' + "long" * 40 + '":1']
EXTRAS_TO_REPAIR = ['"x":NaN', '"x":-inf']
SPACES = ["", "", " ", "\r\n  "]


def events(rng, count, repairs):
    def pick(usual, to_repair):
        return rng.choice(to_repair if rng.random() < repairs else usual)

    for id in range(1, count + 1):
        start = 1_700_000_000_000_000 + 20 * id
        for fields in [
                f'"cat":"cpu_op","name":{pick(NAMES, NAMES_TO_REPAIR)},"pid":9,"tid":9,'
                f'"ts":{start}.125,"dur":12.5,"args":{{{pick(EXTRAS[:5], EXTRAS_TO_REPAIR)}}}',
                f'"cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":{start}.875,'
                f'"dur":5.25,"args":{{"correlation":{id},{pick(EXTRAS[:1], EXTRAS)}}}',
                f'"cat":"kernel","name":{pick(NAMES, NAMES_TO_REPAIR)},"pid":0,"tid":7,'
                f'"ts":{start + 8},"dur":{rng.choice(["3", "3.125", "3125e-3"])},"args":{{'
                f'"device":0,"stream":7,"correlation":{id},"grid":[{id % 5 + 1}, 1,1]}}']:
            yield f'{{{rng.choice(SPACES)}"ph":"X",{fields}{rng.choice(SPACES)}}}'


def trace(name, items):
    return write(name, '{"traceEvents":[' + ",".join(items) + "]}")


class JsonBatches(ImportCase):
    def test_both_parsers_agree(self):
        for seed, repairs in sampled(enumerate([0, 0.001, 0.05, 0.5])):
            with self.subTest(repairs=repairs):
                items = list(events(random.Random(seed), 6000, repairs))
                fast = trace("fast", items)
                general = trace("general", (item + ",null" for item in items))
                operations = self.operations(fast)
                self.assertEqual(len(operations), 6000)
                self.assertEqual(operations, self.operations(general))
                self.assertEqual(self.report(fast)["scopes"], self.report(general)["scopes"])

    def test_an_error_deep_in_a_file_names_its_line(self):
        items = ["\n" + item.replace("\r\n", "") for item in events(random.Random(1), 6000, 0)]
        for wrong in ['{"ph":"X",}', '{"ph":"X","ts":01}',
                      '{"ph":"X","cat":"kernel","name":"k","ts":"soon","dur":1}']:
            items[17000] = "\n" + wrong
            said = self.gpuprof("report", trace("trace", items), status=2).stderr
            self.assertIn("line 17002", said)


if __name__ == "__main__":
    unittest.main()
