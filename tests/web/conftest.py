import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from selenium import webdriver

ROLES = {"sam": "steward", "rae": "researcher", "ali": "aggregate-only"}


class Served:
    def __init__(self, site, link):
        self.site, self.link, self.origin = site, link, link.partition("/?")[0]
        self.passwords = {}

    def client(self, name=None, token=False):
        client = httpx.Client(
            base_url=self.origin,
            headers={"Origin": self.origin},
            follow_redirects=True,
            timeout=120,
            trust_env=False,
        )
        if token:
            assert client.get(self.link).status_code == 200
        if name:
            form = {"name": name, "password": self.passwords[name]}
            assert client.post("/sign-in", data=form).status_code == 200
        return client


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(site, *options):
        command = site.command("serve", "--port", 0, *options)
        with subprocess.Popen(
            command, env=site.environment(), stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                yield Served(site, re.search(r"http\S+", process.stdout.readline())[0])
            finally:
                process.terminate()

    return serve


@pytest.fixture(scope="session")
def bench(demo, serving):
    """The workbench on the demo hospital, with a user of each role."""
    with serving(demo) as served:
        served.passwords = {name: demo.steward.add_user(name, role) for name, role in ROLES.items()}
        yield served


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1366,900")
    downloads = tmp_path_factory.mktemp("downloads")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.downloads = downloads
        browser.implicitly_wait(30)
        yield browser
