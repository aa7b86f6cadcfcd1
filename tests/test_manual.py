"""The manual is true: its tutorials run, its reference is complete, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import typer

import dubsar
from dubsar.cli.main import app

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tutorial", "result"),
    [("tutorial-signs.md", "plates.pdf"), ("tutorial-dates.md", "dates.xlsx")],
)
def test_a_tutorial_runs(tutorial, result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"```sh\n(.*?)```", page(tutorial), re.DOTALL):
        for _, *arguments in map(shlex.split, block.splitlines()):
            if arguments[0] != "review":
                assert not app(arguments, standalone_mode=False)
                continue
            with subprocess.Popen(
                [sys.executable, "-m", "dubsar", *arguments, "--no-browser"],
                stdout=subprocess.PIPE,
                text=True,
            ) as server:
                try:
                    assert httpx.get(
                        re.search(r"http\S+", server.stdout.readline())[0],
                        trust_env=False,
                        timeout=60,
                    ).is_success
                finally:
                    server.kill()
    assert (tmp_path / "run" / "export" / result).stat().st_size


def test_the_reference_has_every_command_and_function():
    def commands(command, words):
        children = getattr(command, "commands", {})
        return [c for name, child in children.items() for c in commands(child, [*words, name])] or [
            " ".join(words)
        ]

    reference = page("commands.md")
    for name in (*commands(typer.main.get_command(app), []), *dubsar.__all__):
        assert re.search(rf"`(dubsar\.)?{name}[` (]", reference), name
    assert all(getattr(dubsar, name).__doc__ for name in dubsar.__all__)


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")
    ):
        file = path.parent / target if target else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ], (target, anchor)
