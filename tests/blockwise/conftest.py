import dask
import pytest
from distributed import Client, LocalCluster

from fastca.backends.dask import row_blocks


def local_cluster():
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        # Even without a dashboard the scheduler serves HTTP: by default on every interface.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=100,
    )


@pytest.fixture(scope="package")
def shared_client():
    with local_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def client(shared_client):
    """Make a cluster of two worker processes the scheduler of this test."""
    with dask.config.set(scheduler=shared_client), shared_client.as_current():
        yield shared_client


@pytest.fixture
def streaming(monkeypatch):
    """Treat a small table as one too large to keep, in many parts."""
    monkeypatch.setattr(row_blocks, "KEPT_CELLS", 0)
    monkeypatch.setattr(row_blocks, "PART_CELLS", (1_000, 1_000))


@pytest.fixture(params=["streaming", "client"])
def scheduler(request):
    request.getfixturevalue(request.param)


@pytest.fixture(params=[False, True], ids=["gathered", "lazy"])
def lazy(request):
    return request.param
