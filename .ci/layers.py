"""Checks every #include of the C files given against layers.ini, and that the subfolders of admit/ form no cycle.

Run it from the top of the tree.
"""

import configparser
import graphlib
import itertools
import os
import pathlib
import re
import sys
from collections.abc import Iterator

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
# A function or variable that other files can link to. clang-format starts each at the left margin.
DEFINITION = re.compile(r"^(?![^\n(=]*\b(?:static|typedef|extern)\b)\w[\w *]*?\b(\w+)"
                        r"(?:\([^;{}]*\)\s*\{|(?:\[\w*\])? =)", re.MULTILINE)
# Any name but a member's: not `a.name`, `a->name` or `(*name)(...)`.
NAME = re.compile(r"(?<!\.)(?<!->)(?<!\(\*)\b\w+")


def path_of(header: str, includer: pathlib.Path) -> pathlib.Path:
    """A header's path from the top, even when it is named relative to the includer."""
    beside = includer.parent / header
    return pathlib.Path(os.path.normpath(str(beside) if beside.exists() else header))


def faults_in(file: pathlib.Path, table: configparser.ConfigParser) -> Iterator[str]:
    own, folders = file.parts[0], table["folders"]
    if own not in folders:
        yield f"{file}: {own}/ is not in .ci/layers.ini"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = match[1]
        used = path_of(header, file).parts[0]
        if used in folders and used not in [own, *folders[own].split()]:
            yield f"{file}:{number}: {own}/ may not use {used}/ ({header})"
        for library, users in table["libraries"].items():
            if header.startswith(library) and used not in folders and own not in users.split():
                yield f"{file}:{number}: {own}/ may not use {header}"


def subfolder_of(file: pathlib.Path) -> str:
    return "/".join(file.parent.parts[:2]) + "/"


def cycles_in(files: list[pathlib.Path]) -> Iterator[str]:
    """A folder uses another by including its header, or by naming what it defines, wherever that is declared."""
    texts = {file: file.read_text() for file in files}
    code = {file: NOT_CODE.sub("", text) for file, text in texts.items()}
    homes = {name: file for file in files for name in DEFINITION.findall(code[file])}
    uses: dict[str, dict[str, str]] = {subfolder_of(file): {} for file in files}
    for file in files:
        used = {header: path_of(header, file) for header in INCLUDE.findall(texts[file])}
        used |= {name: homes[name] for name in NAME.findall(code[file]) if name in homes}
        for what, home in used.items():
            if subfolder_of(home) != subfolder_of(file):
                uses[subfolder_of(file)].setdefault(subfolder_of(home), f"{file} uses {what} of {subfolder_of(home)}")
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        yield "a cycle: " + "; ".join(uses[user][used] for user, used in itertools.pairwise(reversed(cycle.args[1])))


def main(files: list[str]) -> int:
    table = configparser.ConfigParser()
    table.read_string(pathlib.Path(__file__).with_suffix(".ini").read_text())
    faults = [fault for file in files for fault in faults_in(pathlib.Path(file), table)]
    faults += cycles_in([pathlib.Path(file) for file in files if file.startswith("admit/")])
    print(*faults, f"{len(files)} files, {len(faults)} faults", sep="\n")
    return int(bool(faults) or not files)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
