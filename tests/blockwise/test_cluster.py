"""Fits on worker processes: what travels, and what survives."""

import os
import signal
import time

import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client
from distributed.diagnostics.plugin import SchedulerPlugin

from fastca import CA
from fastca.backends.dask.row_blocks import _even_shares
from fastca.backends.dask.workers import Cluster
from fastca.io import open_blocks
from fastca.linalg.search import Search
from tests.blockwise.conftest import local_cluster
from tests.blockwise.tables import COUNTS, assert_same_fit, write_blocks


@pytest.fixture
def folder(tmp_path):
    return write_blocks(tmp_path / "blocks", COUNTS, (25,) * 16)


def after_each_pass(monkeypatch, action):
    count_pass = Search.count_pass

    def counted(search):
        count_pass(search)
        action(search.n_passes)

    monkeypatch.setattr(Search, "count_pass", counted)


class FinishedTasks(SchedulerPlugin):
    """Records the size of each task's result."""

    name, idempotent = "finished-tasks", False

    def __init__(self):
        self.sizes = []

    def transition(self, key, start, finish, *arguments, nbytes=0, **options):
        if (start, finish) == ("processing", "memory"):
            self.sizes.append(nbytes)


def test_a_pass_is_a_task_for_each_worker_and_moves_only_column_vectors(
    monkeypatch, client, folder, lazy
):
    finished, marks, sent = FinishedTasks(), [], []
    scheduler, hold = client.cluster.scheduler, Cluster.hold
    monkeypatch.setitem(scheduler.plugins, finished.name, finished)
    monkeypatch.setattr(Cluster, "hold", lambda *x, **at: sent.append(x[1]) or hold(*x, **at))
    after_each_pass(monkeypatch, lambda _: marks.append((len(finished.sizes), len(sent))))
    model = CA(3, solver="lanczos", lazy_rows=lazy).fit(open_blocks(folder))

    (tasks_before, sent_before), (tasks_after, sent_after) = marks[0], marks[3]
    assert model.n_iter_ > 4
    vectors = sent[sent_before]
    assert vectors.shape[1] == 220
    assert [x.shape for x in sent[sent_before:sent_after]] == [vectors.shape] * 3
    # In each of three passes, the vectors arrive and each of the two workers returns as many.
    assert finished.sizes[tasks_before:tasks_after] == [vectors.nbytes] * 9


def test_the_table_is_read_once_and_leaves_the_cluster_with_the_fit(monkeypatch, client, folder):
    table = open_blocks(folder)
    after_each_pass(monkeypatch, lambda _: [path.unlink() for path in folder.iterdir()])
    model = CA(3, solver="lanczos").fit(table)
    wait_until_idle(client)
    assert_same_fit(model, CA(3).fit(COUNTS))


def wait_until_idle(client, but=0):
    deadline = time.monotonic() + 60
    while len(client.cluster.scheduler.tasks) != but:
        assert time.monotonic() < deadline, list(client.cluster.scheduler.tasks)
        time.sleep(0.02)


@pytest.mark.usefixtures("ctrl_c")
def test_an_interrupt_frees_the_cluster_and_spares_the_callers_blocks(monkeypatch, client, folder):
    table = open_blocks(folder).counts.persist()
    model = CA(3, solver="lanczos")
    with monkeypatch.context() as patch:
        after_each_pass(patch, lambda number: number == 2 and signal.raise_signal(signal.SIGINT))
        # The traceback stays alive, as it does at a prompt.
        with pytest.raises(KeyboardInterrupt) as interrupt:
            model.fit(table)
    assert not hasattr(model, "rows_")
    held = client.cluster.scheduler.tasks
    wait_until_idle(client, but=16)
    assert {task.state for task in held.values()} == {"memory"}
    assert interrupt.traceback
    assert_same_fit(model.fit(table), CA(3).fit(COUNTS))


def test_a_corrupt_block_is_named(scheduler, folder):
    path = folder / "part-11.npz"
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    table = open_blocks(folder)
    with pytest.raises(ValueError, match=r"part-11\.npz is damaged"):
        CA().fit(table)


def test_a_fit_survives_the_death_of_a_worker(monkeypatch, folder):
    with local_cluster() as cluster, Client(cluster) as client:
        pids, gather, deaths = client.run(os.getpid), Cluster.gather, []

        def gather_after_a_death(workers, handles):
            """Kill a worker once the tasks of the third pass have been sent."""
            if deaths == ["due"]:
                victim = min(pids)
                deaths[:] = [len(client.has_what()[victim])]
                os.kill(pids[victim], signal.SIGKILL)
            return gather(workers, handles)

        monkeypatch.setattr(Cluster, "gather", gather_after_a_death)
        after_each_pass(monkeypatch, lambda number: number == 2 and deaths.append("due"))
        model = CA(3, solver="lanczos", lazy_rows=True).fit(open_blocks(folder))
        assert deaths[0] > 0
        assert min(pids) not in client.nthreads()
        assert_same_fit(model, CA(3).fit(sp.csr_array(COUNTS)))


def test_blocks_are_moved_only_to_even_out_the_workers():
    costs, threads = np.array([4, 3, 3, 2, 2, 2]), ["a", "b"]
    assert _even_shares(costs, list("abbaab"), threads).tolist() == [0, 1, 1, 0, 0, 1]
    crowded = _even_shares(costs, list("aaaaaa"), threads)
    assert abs(costs[crowded == 0].sum() - 8) <= 1
