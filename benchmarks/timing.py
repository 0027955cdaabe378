"""Timing fastca and a peer in one run."""

import os
import subprocess
import sys
import time
import tracemalloc


def fastest(run, rounds=3, patience=4.0):
    """Return the best time and the last answer. No round starts after `patience` seconds."""
    times = []
    while len(times) < rounds and sum(times) < patience:
        start = time.perf_counter()
        answer = run()
        times.append(time.perf_counter() - start)
    return min(times), answer


def beside(benchmark, ours, peer, rounds=2):
    """Time both, record the peer's best time over ours, and return both answers."""
    answer = benchmark.pedantic(ours, rounds=rounds)
    seconds, expected = fastest(peer, rounds)
    benchmark.extra_info["peer_seconds"] = seconds
    if benchmark.stats:
        benchmark.extra_info["speedup"] = seconds / benchmark.stats.stats.min
    return answer, expected


def peak_bytes(run):
    """Return the most memory that Python and NumPy held during `run`, beyond what they had."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def python(*arguments, **environment):
    """Run a fresh interpreter, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout
