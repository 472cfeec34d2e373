"""The manual's commands run, and its links lead somewhere."""

import doctest
import os
import re
import shlex

import numpy as np
import polars as pl
import pytest
from typer.main import get_command

from benchmarks import commands as benchmark
from oncochart.cli.main import app
from tests.site import REPOSITORY
from warehouse.ontology.variables import built_in

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
TUTORIAL = REPOSITORY / "docs/tutorial.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text()):
        for command in re.findall(r"(?m)^oncochart (.*(?:\n .*)*)", block):
            yield shlex.split(command.replace("\\\n", ""), comments=True)


# Commands with these words need a network or files that the manual only names. Other tests cover them.
ELSEWHERE = re.compile(
    r"\b(?:load|etl|serve|META)\b|--scheduler|--i2b2|/backups|picai\.csv|cases\.csv"
)


@pytest.fixture(scope="module")
def reader(new_site):
    """The tutorial's warehouse, with the files and the cohort that other pages speak of."""
    site = new_site()
    site.cli(*next(commands(TUTORIAL)))
    site.patient = site.value("SELECT min(patient_num) FROM patients_with('Stage II')")
    site.warehouse.cohort("ER = negative and PR = negative").save("triple negative")
    random = np.random.default_rng(0)
    reports = pl.read_csv(site.home / "synthetic-hospital/radiology/reports.csv")
    study = pl.DataFrame(random.gamma(2, size=(360, 3)).round(2), ["size", "dose", "outcome"])
    study = study.with_columns(
        split=random.choice(["train", "test"], 360), subtype=random.choice(["basal", "other"], 360)
    )
    study.write_csv(site.folder / "study.csv")
    study.write_excel(site.folder / "study.xlsx")
    study.head(20).with_columns(reports["text"].head(20)).write_csv(site.folder / "new.csv")
    reports.write_excel(site.folder / "reports.xlsx")
    site.write("referrals.csv", "age,Stage,ER\n54,II,negative\n")
    return site


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_examples_run(page, reader, monkeypatch, capsys):
    monkeypatch.chdir(reader.folder)
    monkeypatch.setenv("ONCOCHART_HOME", str(reader.home))
    monkeypatch.setenv("ONCOCHART_DB", reader.url)
    for words in commands(page):
        if words[0] != "demo" and not ELSEWHERE.search(" ".join(words)):
            stand_ins = {"PATIENT_NUM": str(reader.patient), "100": "2"}
            assert not app([stand_ins.get(word, word) for word in words], standalone_mode=False)
            assert any(capsys.readouterr()), words
    names = {"warehouse": reader.warehouse}
    for language, block in re.findall(r"(?s)```(python|sql)\n(.*?)```", page.read_text()):
        if language == "python" and not block.startswith(">>>"):
            exec(block, names)
        elif block.startswith("SELECT"):
            assert reader.warehouse.sql(block).rows
    if page == TUTORIAL:
        sizes = {name: patients for name, patients, *_ in reader.warehouse.saved().rows}
        assert sizes["widened"] == sizes["large"] + 20
        assert all(map(os.path.exists, ("widened.xlsx", "associations.html")))


@each_page
def test_commands_and_options_exist(page):
    for words in commands(page):
        command, known = get_command(app), set()
        for word in words:
            command = getattr(command, "commands", {}).get(word, command)
            known |= {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert not hasattr(command, "commands"), words
        assert {word for word in words if re.fullmatch(r"--?[a-z-]+", word)} <= known, words


def test_every_built_in_variable_is_listed():
    page = (REPOSITORY / "docs/configuration.md").read_text()
    assert [code for code in built_in() if f"`{code}`" not in page] == []


def test_the_benchmark_times_every_command():
    timed = [*benchmark.COMMANDS.values(), *benchmark.CHANGES.values(), "load ", "ontology load "]
    for name, command in get_command(app).commands.items():
        for whole in [f"{name} {one}" for one in getattr(command, "commands", ())] or [name]:
            assert whole in ("demo", "serve") or any(one.startswith(whole) for one in timed), whole


@each_page
def test_links_and_python_sessions(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)",
        re.sub(r"(?s)```.*?```|`.*?`|\n\n {4}[^\n]*", "", page.read_text()),
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in (re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings)
    assert not doctest.testfile(str(page), module_relative=False).failed
