"""A real Dask scheduler on loopback."""

import logging

from distributed import LocalCluster


def start_cluster(worker_count, **options):
    """Return a cluster that uses ephemeral ports only, so that parallel tests can't collide."""
    return LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        protocol="tcp",
        host="127.0.0.1",
        # With None, the scheduler's HTTP server still binds port 8787.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        **options,
    )
