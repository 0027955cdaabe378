import signal

import pytest


@pytest.fixture
def ctrl_c():
    """Make SIGINT raise KeyboardInterrupt. A shell's background jobs start with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
