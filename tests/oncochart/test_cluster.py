"""The same results from a real Dask cluster on this machine, also when a worker dies."""

import os
import signal
from concurrent.futures import Executor

import dask
import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster, Security
from polars.testing import assert_frame_equal

import oncochart
from cbr import search
from nlp.reading import extract_many
from tests.etl.clinic import contents, open_clinic

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
TEXTS = [f"Invasive carcinoma of the breast, {n % 60 + 1} mm. pN{n % 3}." for n in range(1600)]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as started:
        yield started


def kill_one(cluster):
    worker = next(one for one in cluster.workers.values() if one.process and one.process.pid)
    os.kill(worker.process.pid, signal.SIGKILL)


def test_associations_survive_a_killed_worker(cluster):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(500, 1)) + random.normal(size=(500, 40)))
    killed = []

    def halfway(done, total):
        if done > total / 4 and not killed:
            kill_one(cluster)
            killed.append(done < total)

    with oncochart.dask_cluster(cluster.scheduler_address) as executor:
        shared = oncochart.associate(frame, executor=executor, progress=halfway)
    assert killed == [True]
    assert_frame_equal(shared, oncochart.associate(frame), check_exact=True)


def test_reports_survive_a_killed_worker(cluster):
    def texts():
        for at, text in enumerate(TEXTS):
            if at == 1100:
                kill_one(cluster)
            yield text

    with oncochart.dask_cluster(cluster.scheduler_address) as executor:
        assert extract_many(texts(), executor=executor) == extract_many(TEXTS)


def test_a_batch_of_searches_is_shared_out(cluster, demo, monkeypatch):
    monkeypatch.setattr(search, "_LEAST_WORK", 100)
    patients = [n for (n,) in demo.rows("SELECT patient_num FROM patient ORDER BY 1 LIMIT 12")]
    with oncochart.dask_cluster(cluster.scheduler_address) as executor:
        executor.width = 5
        for question in ({"patient_num": patients}, {"cohort": "ER = negative"}):
            shared = demo.warehouse.similar(**question, executor=executor).table
            assert_frame_equal(shared, demo.warehouse.similar(**question).table, check_exact=True)


def test_a_batch_of_searches_survives_a_killed_worker(cluster, monkeypatch):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(3000, 5)))
    cases = oncochart.CaseBase.fit(frame)
    with oncochart.dask_cluster(cluster.scheduler_address) as executor:
        executor.width, whole, killed = 12, executor.map, []

        def interrupted(*arguments):
            for at, part in enumerate(whole(*arguments)):
                if at == 1:
                    killed.append(kill_one(cluster))
                yield part

        monkeypatch.setattr(executor, "map", interrupted)
        shared = cases.nearest(frame, executor=executor)
    local = cases.nearest(frame)
    assert killed
    assert (shared.rows == local.rows).all()
    assert (shared.distance == local.distance).all()


def test_a_night_reads_its_reports_on_the_cluster(cluster, new_site):
    shared, local = open_clinic(new_site()), open_clinic(new_site())
    before = cluster.scheduler.n_tasks
    shared.cli("etl", "run", shared.config, "--scheduler", cluster.scheduler_address)
    assert cluster.scheduler.n_tasks > before
    local.run()
    assert contents(shared) == contents(local)


def test_commands_take_a_scheduler(cluster, demo):
    report = demo.write("report.txt", TEXTS[0])
    for command in (("extract", report), ("associate", "-x", "age"), ("similar", demo.patient)):
        assert demo.json(*command, "--scheduler", cluster.scheduler_address) == demo.json(*command)


def test_data_leaves_this_machine_only_over_tls(monkeypatch):
    monkeypatch.setattr("distributed.Client", None)  # so that nothing could be reached
    for address in ("tcp://cluster.example:8786", "cluster.example:8786", "ws://192.0.2.1"):
        with pytest.raises(oncochart.InputError, match="tls://"), oncochart.dask_cluster(address):
            pass


def test_a_cluster_with_tls(tmp_path):
    security = Security.temporary()
    for name, text in (("cert", security.tls_client_cert), ("key", security.tls_client_key)):
        (tmp_path / name).write_text(text)
    files = {"ca-file": "cert", "client.cert": "cert", "client.key": "key"}
    settings = {f"distributed.comm.tls.{key}": str(tmp_path / name) for key, name in files.items()}
    with LocalCluster(
        n_workers=1, processes=False, protocol="tls", security=security, **LOCAL
    ) as one:
        with dask.config.set(settings), oncochart.dask_cluster(one.scheduler_address) as executor:
            assert isinstance(executor, Executor)
            assert extract_many(TEXTS[:3], executor=executor) == extract_many(TEXTS[:3])
        with (
            pytest.raises(oncochart.OncochartError, match="configuration"),
            oncochart.dask_cluster(one.scheduler_address),
        ):
            pass
