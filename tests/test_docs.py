"""The manual's examples run, each page in order in an empty folder, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

import setpoint
from setpoint.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt("js-default").parse(page.read_text(encoding="utf-8"))


def is_example(page, block):
    if block.info == "yaml":
        return {"data", "setpoints"} <= set(YAML().load(block.content))
    return block.info == "python" or (block.info == "sh" and page.name == "guide.md")


EXAMPLES = {
    page.name: blocks
    for page in PAGES
    if (blocks := [token for token in tokens(page) if token.type == "fence" and is_example(page, token)])
}


def command(words):
    assert words[0] == "setpoint"
    done = CliRunner().invoke(main, words[1:], catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize("page", EXAMPLES)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("setpoint.optim.registry._registered", {})
    monkeypatch.setattr("setpoint.workers.WORTH_STARTING", float("inf"))  # The other cores run other tests.
    names = {"__name__": "__main__"}
    for block in EXAMPLES[page]:
        if block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
        elif block.info == "yaml":
            # Under the name that the guide's later commands use.
            Path("mill.yaml").write_text(block.content, encoding="utf-8")
            plant = setpoint.load("mill.yaml")
            assert plant.run().complete if plant.scenario.objectives else len(plant.train().table)
        else:
            for line in block.content.replace("\\\n", "").splitlines():
                command(shlex.split(line))


def anchors(page):
    found = tokens(page)
    titles = [found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    children = [child for token in tokens(page) for child in token.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    return [target for target in targets if target and "://" not in target]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))
