"""Runs the snippets of the README and of the pages that are written to be followed.

A `yaml` block that starts with `# NAME` is that file. A `sh` block must succeed, a `console` block
must print on a terminal what it shows, and `pycon` blocks are doctests. Lines that start with
`./dev` are left out, since they are what runs this; so is `hooke view`, which waits for Ctrl-C.
"""

import contextlib
import doctest
import importlib.util
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, EXAMPLES, PROJECT, call

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def on_a_terminal(command):
    ours, theirs = os.openpty()
    printed = b""
    with subprocess.Popen(command, shell=True, stdout=theirs, stderr=subprocess.PIPE) as shell:
        os.close(theirs)
        # Reading fails once the other side is closed.
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while data := terminal.read(4096):
                printed += data
        assert shell.wait() == 0, shell.stderr.read()
    return printed.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/pictures.md"])
def test_snippets_run(page):
    Path("build").symlink_to(BUILD)
    Path("examples").symlink_to(EXAMPLES)
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (PROJECT / page).read_text(), re.M | re.S)
    assert blocks
    python = ""
    for language, text in blocks:
        if language == "yaml":
            Path(re.match(r"# (\S+)", text)[1]).write_text(text)
        elif language == "sh":
            call("bash", "-ec", re.sub(r"(?m)^(\./dev|\S*hooke view) .*", "", text))
        elif language == "console":
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", text):
                assert on_a_terminal(command) == shown
        else:
            assert language == "pycon"
            if "gymnasium" not in text or importlib.util.find_spec("gymnasium"):
                python += text + "\n"
    session = doctest.DocTestParser().get_doctest(python, {}, page, page, 0)
    assert doctest.DocTestRunner().run(session).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
