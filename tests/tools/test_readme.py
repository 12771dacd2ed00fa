"""The README and the manual show real output, and their links lead somewhere."""

import re
import shlex
import subprocess

import pytest

from berth_cli import BERTH, ENVIRONMENT, SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]


def test_the_first_command_prints_what_the_readme_shows():
    readme = (SOURCE / "README.md").read_text()
    command = re.search(r"```sh\nscripts/berth (.*?)```", readme, re.S)[1].replace("\\\n", "")
    done = subprocess.run([BERTH, *shlex.split(command)], cwd=SOURCE, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout.split() == re.search(r"prints this.*?```text\n(.*?)```", readme, re.S)[1].split()


def transcripts():
    pattern = r"```console\n\$ (?:scripts/)?berth (.*?[^\\])\n(.*?)```"
    return [pytest.param(command, shown, id=f"{page.stem}-{command.split()[0]}")
            for page in PAGES for command, shown in re.findall(pattern, page.read_text(), re.S)]


@pytest.mark.parametrize("command, shown", transcripts())
def test_a_console_block_shows_what_its_command_prints(command, shown):
    done = subprocess.run([BERTH, *shlex.split(command.replace("\\\n", ""))], cwd=SOURCE, env=ENVIRONMENT,
                          capture_output=True, text=True)
    printed, expected = done.stdout.split(), shown.split()
    if expected[-1] == "...":
        expected.pop()
        del printed[len(expected):]
    assert printed == expected, done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_every_page_is_linked():
    linked = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page}: {path}#{anchor}"
            linked.add(target)
    assert {page.resolve() for page in PAGES[1:]} <= linked
