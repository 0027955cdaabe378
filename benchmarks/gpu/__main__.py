"""Run the tests that need a GPU, then the GPU benchmark, and write the figures to a file.

python -m benchmarks.gpu [--out gpu-figures.json] [pytest's options]
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from fastca import DeviceError
from fastca.backends.gpu.devices import cupy, find_gpu

ROOT = Path(__file__).parents[2]
# The products come last: a fault in a raw cuSPARSE call spoils the process's CUDA context.
PATHS = (
    *(f"tests/engine/test_{name}.py" for name in ("exactness", "properties", "reference_files")),
    "tests/gpu",
    "benchmarks/gpu/test_fits.py",
    "benchmarks/gpu/test_products.py",
)
LAST_START_SECONDS = 400


class Session:
    """Counts outcomes, and starts nothing so late that the run could pass 8 minutes."""

    def __init__(self):
        self.start, self.outcomes = time.monotonic(), Counter()

    def pytest_runtest_setup(self):
        if time.monotonic() - self.start > LAST_START_SECONDS:
            self.outcomes["out of time"] += 1
            pytest.skip("out of time: select it with -k")

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.outcomes[report.outcome] += 1


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--out", type=Path, default=Path("gpu-figures.json"))
    options, for_pytest = parser.parse_known_args(arguments)
    try:
        gpu = find_gpu()
    except DeviceError as error:
        return str(error)
    options.out.write_text("{}", "utf-8")  # An unwritable path should not wait for the end.
    session, paths = Session(), [str(ROOT / path) for path in PATHS]
    settings = ["-q", "-m", "gpu", f"--benchmark-json={options.out}", "--benchmark-quiet"]
    status = pytest.main([*paths, *settings, *for_pytest], plugins=[session])

    figures = json.loads(options.out.read_text("utf-8") or "{}")
    figures["gpu"] = cupy().cuda.runtime.getDeviceProperties(gpu.number)["name"].decode()
    figures["cupy"], figures["outcomes"] = cupy().__version__, session.outcomes
    options.out.write_text(json.dumps(figures, indent=1), "utf-8")
    for entry in figures.get("benchmarks", []):
        details = (f"{name} {value:.4g}" for name, value in entry["extra_info"].items())
        print(f"{entry['name']:<44}{entry['stats']['min']:9.4f} s  {', '.join(details)}")
    print(f"{figures['gpu']}, CuPy {figures['cupy']}: {dict(session.outcomes)}. See {options.out}")
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
