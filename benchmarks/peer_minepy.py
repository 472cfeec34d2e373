"""Run by `benchmarks.association` in minepy's environment: seconds a pair, and each pair's MIC."""

import json
import sys
import time

import numpy as np


def timed(compute, pairs):
    """The median time of a pair, and the results."""
    times, values = [], []
    for x, y in pairs:
        start = time.perf_counter()
        values.append(compute(x, y))
        times.append(time.perf_counter() - start)
    return float(np.median(times)), values


if __name__ == "__main__":
    from minepy import MINE

    def compute(x, y):
        found = MINE(est=sys.argv[2])
        found.compute_score(x, y)
        return found.mic()

    print(json.dumps(timed(compute, np.load(sys.argv[1]))))
