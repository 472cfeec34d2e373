"""The manual's commands run, and its links lead somewhere."""

import doctest
import re
import shlex

import pytest
from typer.main import get_command

from oncochart.cli.main import app
from tests.site import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text()):
        for command in re.findall(r"(?m)^oncochart (.*(?:\n .*)*)", block):
            yield shlex.split(command.replace("\\\n", ""), comments=True)


def test_the_tutorial(new_site):
    site = new_site()
    for command in commands(REPOSITORY / "docs/tutorial.md"):
        assert site.cli(*command).stdout
    sizes = {name: patients for name, patients, *_ in site.warehouse.saved().rows}
    assert sizes["widened"] == sizes["large"] + 20
    assert all((site.folder / name).exists() for name in ("widened.xlsx", "associations.html"))


@each_page
def test_commands_and_options_exist(page):
    for words in commands(page):
        command, known = get_command(app), set()
        for word in words:
            command = getattr(command, "commands", {}).get(word, command)
            known |= {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert not hasattr(command, "commands"), words
        assert {word for word in words if re.fullmatch(r"--?[a-z-]+", word)} <= known, words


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
