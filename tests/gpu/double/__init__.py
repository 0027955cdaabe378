"""A stand-in for CuPy 14 with two GPUs, so that the package's own GPU code runs without one.

Dense arrays are array-api-strict's, on its non-default devices. The double offers only what the
package and its benchmark call, and raises wherever a real GPU would quietly misbehave.
"""

import sys

from tests.gpu.double import baselines, dense, sparse


def install(monkeypatch):
    """Stand in for CuPy until the test ends, and return the state of the simulated machine."""
    machine = dense.Machine()
    monkeypatch.setattr(dense, "machine", machine)
    dense.restrict_arrays(monkeypatch)
    modules = {"cupy": dense.cupy_module(), "cupyx.scipy.sparse": sparse, **baselines.MODULES}
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    return machine
