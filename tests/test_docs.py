"""The manual names only commands, options, settings and pages that exist."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from palate.cli.app import app
from palate.schemas.settings import Settings

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    lines = page.read_text().replace("\\\n", " ")
    return re.findall(r'^\s*(?:\$ |\./run )?palate ((?:[^"\n]|"[^"]*")+)$', lines, re.MULTILINE)


@pytest.mark.parametrize("example", [example for page in PAGES for example in examples(page)])
def test_a_command_takes_its_example(example):
    name, *arguments = shlex.split(example, comments=True)
    context = get_command(app).commands[name].make_context(name, arguments)
    assert context.args == []


@each_page
def test_its_settings_are_valid_and_its_links_lead_somewhere(page):
    text = page.read_text()
    for block in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        Settings.model_validate(tomllib.loads(block))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
