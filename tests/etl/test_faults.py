"""Real kills, a really full disk, and jobs that overlap."""

import os
import signal
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg2
import pytest

from tests.etl.clinic import append, contents, edit, open_clinic

# Each is a table that the run writes at another stage, from its first step to its last.
STAGES = [
    "identity.source_file",
    "identity.source_row",
    "observation_fact",
    "patient_dimension",
    "warehouse_state",
]


def second_night(site):
    edit(site, "labs.csv", "12.5", "12.9")
    edit(site, "reports.csv", "pT1c", "pT2")
    append(site, "consent.csv", "00DARIO,yes,2021-06-01")
    append(site, "patients.csv", "00DARIO,Fernhollow,M,1980-01-30,")
    append(site, "labs.csv", "00DARIO,,2021-05-19,NEW,15")


@pytest.fixture(scope="module")
def after_second_night(new_site):
    site = open_clinic(new_site())
    second_night(site)
    site.run()
    return contents(site)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def job_held_at(site, table):
    """A real job, which has run up to its first write to the table."""
    with closing(psycopg2.connect(site.steward.url())) as blocker:
        blocker.cursor().execute(f"LOCK TABLE {table} IN SHARE MODE")
        job = subprocess.Popen(
            site.command("etl", "run", site.config),
            env=site.environment(),
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = %s::regclass"
            wait_for(lambda: site.secret(waiting, [table]))
            yield job
        except BaseException:
            job.kill()
            raise


@pytest.mark.parametrize("stage", STAGES)
def test_a_killed_job_leaves_last_night_whole(clinic, stage, after_second_night):
    before = clinic.everything()
    second_night(clinic)
    with job_held_at(clinic, stage) as job:
        assert clinic.everything() == before  # queries go on, and see last night
        job.kill()
        job.communicate()
    assert clinic.everything() == before
    clinic.run()
    assert contents(clinic) == after_second_night
    assert [row["outcome"] for row in clinic.steward.status(2).records()][-2:] == [
        "done",
        "interrupted",
    ]


def test_a_second_job_exits_75_and_the_first_goes_on(clinic, after_second_night):
    second_night(clinic)
    with job_held_at(clinic, "patient_dimension") as job:
        assert "Another run" in clinic.cli("etl", "run", clinic.config, status=75).stderr
        assert clinic.steward.status(1).records()[0]["outcome"] == "running"
        clinic.warehouse.sql("SELECT patient_num FROM patient", save="meanwhile")
    job.communicate()
    assert job.returncode == 0
    assert contents(clinic) == after_second_night


def test_a_researcher_in_a_long_transaction_does_not_hold_up_a_load(site, monkeypatch):
    monkeypatch.setattr("warehouse.bulk.WORTH_IT", 1)
    with closing(psycopg2.connect(site.warehouse.url())) as reader:
        reader.cursor().execute("SELECT count(*) FROM observation_fact")
        assert open_clinic(site).run().patients == 3


def server_processes(site):
    postmaster = int((site.home / "postgres/server/data/postmaster.pid").read_text().split()[0])
    children = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()
    return [postmaster, *map(int, children)]


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="finds the server's processes in /proc")
@pytest.mark.parametrize("victims", ["all", "postmaster"])
def test_a_killed_server_recovers_last_night(private_site, victims, after_second_night):
    site = open_clinic(private_site)
    site.run()
    before = site.everything()
    second_night(site)
    with job_held_at(site, "patient_dimension") as job:
        for pid in server_processes(site)[: None if victims == "all" else 1]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        _, message = job.communicate()
    assert job.returncode == 1
    assert "connection to the database was lost" in message
    assert site.everything() == before
    site.run()
    assert contents(site) == after_second_night


@pytest.fixture
def small_disk(private_site):
    home = private_site.home
    home.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", home], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    yield private_site
    private_site.steward.stop()
    subprocess.run(["umount", "--lazy", home], check=True)


@pytest.mark.parametrize("free_megabytes", [0, 12])
def test_a_full_disk_leaves_last_night_whole(small_disk, free_megabytes):
    site = open_clinic(small_disk)
    site.run()
    before = site.everything()
    append(site, "labs.csv", *(f"00ANNA,,2021-05-19,T{n % 50},{n}" for n in range(100_000)))
    status = os.statvfs(site.home)
    with (site.home / "ballast").open("wb") as ballast:
        os.posix_fallocate(
            ballast.fileno(), 0, status.f_bavail * status.f_frsize - (free_megabytes << 20)
        )
    assert "disk is full" in site.cli("etl", "run", site.config, status=1).stderr
    (site.home / "ballast").unlink()
    assert site.everything() == before
    assert site.run().facts_added == 100_000


def test_queries_go_on_while_every_fact_is_replaced(clinic, monkeypatch):
    monkeypatch.setattr("warehouse.bulk.WORTH_IT", 1)
    seen = []

    def look(step, done, total):
        if step == "Indexing":
            seen.append(clinic.rows("SET lock_timeout = 500; SELECT count(*) FROM fact"))

    before = clinic.rows("SELECT count(*) FROM fact")
    edit(clinic, "site.toml", "max_loss = 1", "max_loss = 1\nmin_patients = 6")
    clinic.run(progress=look)
    assert seen == [before]


def test_a_first_load_that_is_killed_at_its_last_step_leaves_nothing_behind(
    site, after_second_night
):
    with job_held_at(open_clinic(site), "patient_dimension") as job:
        job.kill()
        job.communicate()
    assert site.value("SELECT count(*) FROM fact") == 0
    second_night(site)
    site.run()
    assert contents(site) == after_second_night
    assert site.secret("SELECT count(*) FROM identity.source_row") == [(22,)]
