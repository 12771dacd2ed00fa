"""Describes and compares the ABI with abigail-tools.

Usage: abi.py check|refresh INCLUDE_FOLDER LIBRARY STORE

The library gives its soname and symbols. The types come from a probe that is compiled from the public headers
alone: it sees what a user sees, so handles stay opaque, and it also has what no exported function mentions,
such as the policy interface and flags. berth_api carries the signature of every function.
"""

import pathlib
import re
import subprocess
import sys
import tempfile
from xml.etree import ElementTree

PORTABLE = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture", "--no-elf-needed",
            "--short-locs", "--type-id-style", "hash"]


def run(*command: str | pathlib.Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def probe_source(include: pathlib.Path) -> str:
    """A variable for each public type and constant."""
    includes = "".join(f"#include <berth/{header.name}>\n" for header in sorted(include.glob("berth/*.h")))
    code = run("gcc", "-E", "-P", "-I", include, "-xc", "-", text=includes)
    types = sorted(set(re.findall(r"\b((?:struct|union|enum) berth_\w+)\s*\{", code)))
    constants = sorted({*re.findall(r"\bBERTH_[A-Z0-9_]+\b", code), "BERTH_ABI", "BERTH_POLICY_ABI"})
    return "\n".join([
        includes,
        "__typeof__(berth_hook) *probe_hook;",
        "__typeof__(berth_policy_plugin) *probe_policy_plugin;",
        *(f"{name} *probe_{name.replace(' ', '_')};" for name in types),
        f"enum constants {{{', '.join(f'probe_{name} = {name}' for name in constants)}}} probe_constants;\n",
    ])


def describe(include: pathlib.Path, library: pathlib.Path, scratch: pathlib.Path) -> dict[str, str]:
    source, probe, stripped = scratch / "probe.c", scratch / "probe.so", scratch / "stripped.so"
    source.write_text(probe_source(include))
    run("gcc", "-std=c11", "-gdwarf-4", "-shared", "-fPIC", "-I", include, "-o", probe, source)
    run("objcopy", "--strip-debug", library, stripped)
    return {"symbols.abi": run("abidw", *PORTABLE, stripped), "types.abi": run("abidw", *PORTABLE, probe)}


def growable_structs(description: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {struct.attrib["name"]: struct for struct in description.iter("class-decl")
            if struct.find("data-member[@layout-offset-in-bits='0']/var-decl[@name='size']") is not None}


def without_growth(description: str, stored: str) -> str:
    """Cuts each growable struct back to its stored members.

    abidiff can suppress members added at the end, but then hides all other changes to the same struct.
    """
    tree = ElementTree.fromstring(description)
    before = growable_structs(ElementTree.fromstring(stored))
    for name, struct in growable_structs(tree).items():
        if name in before and (added := struct.findall("data-member")[len(before[name].findall("data-member")):]):
            struct.set("size-in-bits", before[name].attrib["size-in-bits"])
            for member in added:
                struct.remove(member)
    return ElementTree.tostring(tree, encoding="unicode")


def constants_of(description: str) -> dict[str, str]:
    enumerators = ElementTree.fromstring(description).iter("enumerator")
    return {each.attrib["name"]: each.attrib["value"] for each in enumerators}


def changed_constants(description: str, stored: str) -> list[str]:
    """abidiff overlooks a constant that moves to a value which another one has."""
    now = constants_of(description)
    return [f"{name} was {value}, and is {now.get(name, 'gone')}" for name, value in constants_of(stored).items()
            if now.get(name) != value]


def is_compatible(description: str, stored: pathlib.Path, scratch: pathlib.Path) -> bool:
    if changes := changed_constants(description, stored.read_text()):
        print(*changes, sep="\n")
        return False
    current = scratch / stored.name
    current.write_text(without_growth(description, stored.read_text()))
    return subprocess.run(["abidiff", "--no-default-suppression", "--no-added-syms", stored, current]).returncode == 0


def main(action: str, include: pathlib.Path, library: pathlib.Path, store: pathlib.Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        descriptions = describe(include, library, scratch)
        if action == "refresh":
            store.mkdir(exist_ok=True)
            for name, text in descriptions.items():
                (store / name).write_text(text)
            return 0
        compatible = all([is_compatible(text, store / name, scratch) for name, text in descriptions.items()])
    print("the ABI is compatible" if compatible else "the ABI is broken")
    return int(not compatible)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(pathlib.Path, sys.argv[2:])))
