"""The workbench's pages under ten users at once, on 100,000 generated patients.

    python -m benchmarks.workbench [--home HOME] [--seconds 20]

Each user signs in with a login of their own and asks for whole pages over HTTP, from this machine.
A count adds a criterion, drawn at random, to the last, up to four; its page has the attrition and
three breakdowns. A search is for a random patient at a random λ. `--home` reuses a warehouse of
`benchmarks.cases`.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np

import oncochart
from benchmarks import cases
from benchmarks.harness import empty_warehouse, settle

USERS, PATIENTS = 10, 100_000
Requests = Iterator[tuple[str, dict]]


def counts(draw: random.Random, codes: list[str]) -> Requests:
    while True:
        criteria = [
            f'"{draw.choice(codes)}"',
            f"C{draw.randrange(cases.CATEGORIES)} = {draw.choice('abcde')}",
            f"N{draw.randrange(cases.NUMBERS)} > {draw.gauss(0, 1):.2f}",
            f'not "{draw.choice(codes)}"',
        ]
        draw.shuffle(criteria)
        yield from (("/", {"c": criteria[:count]}) for count in range(1, 5))


def searches(draw: random.Random, numbers: list[int]) -> Requests:
    while True:
        yield "/similar", {"patient": draw.choice(numbers), "lam": draw.randrange(21) / 20}


def work(client: httpx.Client, requests: Requests, seconds: float, pause: float) -> list[float]:
    times, end, draw = [], time.monotonic() + seconds, random.Random(id(client))
    while time.monotonic() < end:
        time.sleep(draw.uniform(0, 2 * pause))
        path, fields = next(requests)
        start = time.perf_counter()
        client.get(path, params=fields).raise_for_status()
        times.append(time.perf_counter() - start)
    return times


def measure(home: Path, seconds: float, stack: ExitStack) -> None:
    warehouse = oncochart.open(home)
    numbers = [n for (n,) in warehouse.sql("SELECT patient_num FROM patient_dimension").rows]
    blocks = (
        "SELECT code FROM term WHERE code ~ '^ICD10:...-...$' AND term_is_used(code) ORDER BY 1"
    )
    codes = [code for (code,) in warehouse.sql(blocks).rows]
    warehouse.similar(numbers[0])
    command = [sys.executable, "-m", "oncochart", "serve", "--port", "0", "--home", home]
    server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(server.terminate)
    origin = re.search(r"http://[^/]+", server.stdout.readline())[0]
    clients = []
    for name in (f"bench{n}" for n in range(USERS)):
        form = {"name": name, "password": warehouse.steward.add_user(name, "researcher")}
        stack.callback(warehouse.steward.remove_user, name)
        clients.append(client := httpx.Client(base_url=origin, timeout=120, trust_env=False))
        client.post("/sign-in", data=form, headers={"Origin": origin})
        for path in ("/", f"/similar?patient={numbers[0]}"):
            client.get(path).raise_for_status()

    print("| page | pause | requests | median | 95th percentile |\n|---|---|---|---|---|")
    for pause in (1, 0):
        for name, make, pool in (("counts", counts, codes), ("similar", searches, numbers)):
            with ThreadPoolExecutor(USERS) as users:
                jobs = [
                    users.submit(
                        work, client, make(random.Random(f"{pause} {n}"), pool), seconds, pause
                    )
                    for n, client in enumerate(clients)
                ]
            times = np.concatenate([job.result() for job in jobs]) * 1000
            middle, high = np.percentile(times, [50, 95])
            print(
                f"| {name} | {pause} s | {len(times)} | {middle:.0f} ms | {high:.0f} ms |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--home", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        if (home := arguments.home) is None:
            home, url = stack.enter_context(empty_warehouse())
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            oncochart.open(home).steward.run(cases.write(folder, PATIENTS))
            settle(url)
        measure(home, arguments.seconds, stack)


if __name__ == "__main__":
    main()
