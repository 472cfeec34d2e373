"""The manual's crontab line, in the environment that cron gives it."""

import re
import subprocess
import sys
from pathlib import Path

from tests.etl.clinic import append, open_clinic
from tests.site import REPOSITORY


def test_the_crontab_line(private_site):
    site = open_clinic(private_site)
    manual = (REPOSITORY / "docs/loading.md").read_text()
    line = re.search(r"```crontab\n(?:\S+ ){5}(.*)\n", manual)[1]
    for written, here in {
        "/opt/oncochart/bin": Path(sys.executable).parent,
        "/etc/oncochart/hospital.toml": site.config,
        "/srv/exports": site.folder,
        "/var/lib/oncochart": site.home,
    }.items():
        assert written in line
        line = line.replace(written, str(here))

    def night():
        bare = {"PATH": "/usr/bin:/bin", "HOME": str(site.folder), "SHELL": "/bin/sh"}
        # Like cron, this waits until nothing holds the job's output open: the server must not.
        return subprocess.run(
            line,
            shell=True,
            env=bare,
            cwd="/",
            input="",
            capture_output=True,
            text=True,
            timeout=120,
        )

    assert night().returncode == 0
    site.steward.stop()
    append(site, "labs.csv", "00ANNA,,2021-05-19,HB,15")
    done = night()
    assert done.returncode == 0
    assert done.stderr.splitlines()[0] == "The warehouse has 3 patients; 1 fact added."
    assert len(done.stdout.splitlines()) == 2 + 7
    assert "\x1b" not in done.stdout + done.stderr
