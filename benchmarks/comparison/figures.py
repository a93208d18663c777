"""Medians or means within a generation of processes, and intervals across generations.

Rounds of one process are not independent, so only generations count towards an interval.
"""

import collections
import math
import operator
import statistics
from collections.abc import Callable

STUDENT_95 = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23]


def interval(values: list[float]) -> tuple[float, float, float]:
    freedom = len(values) - 1
    if freedom == 0:
        return values[0], math.nan, math.nan
    factor = STUDENT_95[freedom - 1] if freedom <= len(STUDENT_95) else 1.96 + 2.7 / freedom
    mean, half = statistics.mean(values), factor * statistics.stdev(values) / len(values) ** 0.5
    return mean, mean - half, mean + half


class Figures:
    """One quantity's samples, by variant and generation, in the order of the rounds.

    A cost that falls in only some rounds, as that of a full buffer, needs `by_mean`.
    """

    def __init__(self, *, by_mean: bool = False) -> None:
        self.by_mean = by_mean
        self.samples: dict[str, dict[int, list[float]]] = collections.defaultdict(dict)

    def add(self, variant: str, generation: int, value: float) -> None:
        self.samples[variant].setdefault(generation, []).append(value)

    def calibrate(self, idle: "Figures", base: str, generation: int) -> None:
        """Divides out how much slower than the base each process was while nothing recorded."""
        for variant in idle.samples.keys() & self.samples.keys():
            ratio = statistics.median(map(operator.truediv, idle.samples[variant][generation],
                                          idle.samples[base][generation]))
            self.samples[variant][generation] = [
                value / ratio for value in self.samples[variant][generation]]

    def centre(self, variant: str, generation: int) -> float:
        rounds = self.samples[variant][generation]
        return statistics.mean(rounds) if self.by_mean else statistics.median(rounds)

    def typical(self, variant: str) -> float:
        return statistics.median(self.centre(variant, one) for one in self.samples[variant])

    def _paired(self, variant: str, base: str,
                combine: Callable[[float, float], float]) -> list[float]:
        if self.by_mean:
            return [combine(self.centre(variant, generation), self.centre(base, generation))
                    for generation in self.samples[variant]]
        return [statistics.median(map(combine, rounds, self.samples[base][generation]))
                for generation, rounds in self.samples[variant].items()]

    def ratio(self, variant: str, base: str) -> str:
        logarithms = [math.log(one) for one in self._paired(variant, base, operator.truediv)]
        layout = "{:.3f} ({:.3f} to {:.3f})" if len(logarithms) > 1 else "{:.3f}"
        return layout.format(*map(math.exp, interval(logarithms)))

    def added(self, variant: str, base: str) -> str:
        figures = interval(self._paired(variant, base, operator.sub))
        digits = 2 if abs(figures[0]) < 10 and figures[2] - figures[1] < 10 else 0
        layout = "{:+.2f}" if math.isnan(figures[1]) else "{:+.{d}f} ({:+.{d}f} to {:+.{d}f})"
        return layout.format(*figures, d=digits)

    def show(self, title: str, *, over: tuple[str, ...] = (), above: tuple[str, ...] = ()) -> None:
        """Each variant's figure, its ratios `over` some variants, and its distances `above`."""
        columns = [(f"over {base}", base, self.ratio) for base in over]
        columns += [(f"above {base}", base, self.added) for base in above]
        columns = [column for column in columns if column[1] in self.samples]
        print(f"\n{title:44}" + "".join(f"  {head:27}" for head, _, _ in columns).rstrip())
        for variant in self.samples:
            cells = ["" if variant == base else cell(variant, base) for _, base, cell in columns]
            line = f"  {variant:31}{self.typical(variant):11.2f}"
            print((line + "".join(f"  {cell:27}" for cell in cells)).rstrip(), flush=True)
