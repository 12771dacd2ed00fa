"""The scripts' own logic: what gets installed, how tests are counted, who may use whom."""

import json
import shutil
import sys

import pytest

from shipping import SOURCE, run

FAKES = {
    "dpkg-query": 'case "$*" in *libyaml-dev* | *chromium* | *zsh*) exit 1 ;; esac; echo "<installed>"',
    "apt-cache": 'case "$*" in *chromium*) echo "Candidate: (none)" ;; *) echo "Candidate: 1.0" ;; esac',
    "apt-get": 'echo "$*" >>"$CALLS"',
    "sudo": '[ "$1" = -n ] || exec "$@"',
    "rpm": 'case "$*" in *libyaml-devel*) exit 1 ;; esac',
}


def need_packages(folder, fakes, after="", status=0):
    """Runs it where only these fake package tools exist. Returns what it said, and how it called apt-get."""
    for name in ("awk", "dirname", "env", "realpath", "sed"):
        (folder / name).symlink_to(shutil.which(name))
    for name in fakes:
        (folder / name).write_text(f"#!/bin/sh\n{FAKES[name]}\n")
        (folder / name).chmod(0o755)
    (folder / "calls").touch()
    script = f'source "$1/scripts/lib/common.sh"\n{after}\nneed_packages build test'
    said = run(shutil.which("bash"), "-c", script, "test", SOURCE, status=status,
               env=dict(PATH=str(folder), CALLS=str(folder / "calls"), BERTH_INSTALL="yes"))
    return said, (folder / "calls").read_text().splitlines()


def test_only_what_is_missing_and_available_is_installed(tmp_path):
    _, calls = need_packages(tmp_path, ["dpkg-query", "apt-cache", "apt-get", "sudo"])
    assert len(calls) == 2 and calls[0].endswith(" update")
    assert calls[1].endswith(" install -y --no-install-recommends libyaml-dev zsh")


def test_without_root_the_command_to_run_is_shown(tmp_path):
    said, calls = need_packages(tmp_path, ["dpkg-query", "apt-get"], "can_be_root() { false; }", status=2)
    assert "apt-get install libyaml-dev\n" in said and calls == []


def test_fedora_is_told_its_own_names(tmp_path):
    assert "dnf install libyaml-devel\n" in need_packages(tmp_path, ["rpm"], status=2)[0]


MICROMAMBA = """#!/bin/sh
echo "$*" >>"$CALLS"
mkdir -p "$4/bin" && printf '#!/bin/sh\\necho from conda-forge\\n' >"$4/bin/grpcurl" && chmod +x "$4/bin/grpcurl"
"""


@pytest.mark.parametrize("micromamba, said, installs", [
    (True, "from conda-forge", 1), (False, "skipping the tests that use grpcurl", 0)])
def test_grpcurl_is_installed_once_or_its_tests_are_said_to_be_skipped(tmp_path, micromamba, said, installs):
    for name in ("chmod", "cp", "dirname", "mkdir", "mktemp", "mv", "realpath", "rm"):
        (tmp_path / name).symlink_to(shutil.which(name))
    if micromamba:
        (tmp_path / "micromamba").write_text(MICROMAMBA)
        (tmp_path / "micromamba").chmod(0o755)
    (tmp_path / "calls").touch()
    script = """source "$1/scripts/lib/common.sh"
        program_cache() { echo "${CALLS%/*}/cache"; }
        need_grpcurl
        if has grpcurl; then grpcurl; fi"""
    for _ in range(2):
        assert said in run(shutil.which("bash"), "-c", script, "test", SOURCE,
                           env=dict(PATH=str(tmp_path), CALLS=str(tmp_path / "calls"), BERTH_INSTALL="yes"))
    assert len((tmp_path / "calls").read_text().splitlines()) == installs


CMOCKA = """[ RUN      ] one
[       OK ] one
[ RUN      ] two
no machine
[  SKIPPED ] two
[  PASSED  ] 1 test(s).
[  SKIPPED ] 1 test(s), listed below:
[  SKIPPED ] two
"""


@pytest.mark.parametrize("programs, status, ending", [
    ([("OK", CMOCKA)], 0, "skipped: two: no machine\n1 passed, 0 failed, 1 skipped\n"),
    ([("OK", "SKIPPED [2] a.py:3: no zsh\n5 passed, 2 skipped in 0.1s\n")], 0, "zsh\n5 passed, 0 failed, 2 skipped\n"),
    ([("FAIL", "2 failed, 3 passed, 1 error in 61.00s (0:01:01)\n")], 1, "3 passed, 3 failed, 0 skipped\n"),
    ([("FAIL", CMOCKA), ("TIMEOUT", "")], 1, "1 passed, 2 failed, 1 skipped\n"),
    ([], 1, "0 passed, 0 failed, 0 skipped\n")])
def test_cases_are_counted_once_and_a_crash_is_a_failure(tmp_path, programs, status, ending):
    log = tmp_path / "log"
    log.write_text("".join(json.dumps(dict(name="a", result=result, stdout=said)) + "\n" for result, said in programs))
    assert run(sys.executable, SOURCE / "scripts/lib/count_tests.py", log, status=status).endswith(ending)


@pytest.mark.parametrize("file, header, status", [
    ("policies/a.c", "<berth/policy.h>", 0), ("policies/a.c", '"base/b.h"', 1), ("policies/a.c", "<base/b.h>", 1),
    ("policies/a.c", '"../base/b.h"', 1), ("tools/a.c", '"base/b.h"', 0), ("tools/a.c", '"admit/node.h"', 1),
    ("topology/a.c", "<hwloc.h>", 0), ("admit/a.c", "<hwloc/export.h>", 1), ("tools/a.c", "<numa.h>", 1),
    ("unlisted/a.c", "<stdio.h>", 1)])
def test_an_include_against_the_table_of_layers_fails(tmp_path, file, header, status):
    for name, text in {"base/b.h": "", file: f"#include {header}\n"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert f"{status} faults" in run(sys.executable, SOURCE / ".ci/layers.py", file, cwd=tmp_path, status=status)


@pytest.mark.parametrize("node, fault", [
    ('/* live_admit() */ const char *note = "live_admit"; int get(void) { return state->live_admit; }', None),
    ("struct hooks { int *(*live_admit)(int one, int two); };", None),
    ('#include "admit/live/live.h"', "uses admit/live/live.h of admit/live/"),
    ('#include "../live/live.h"', "uses ../live/live.h of admit/live/"),
    ('#include "admit/plan/causes/cause.h"', "uses admit/plan/causes/cause.h of admit/plan/"),
    ('#include "base/hidden.h"\nstatic void go(void)\n{\n    live_admit(1);\n}', "uses live_admit of admit/live/"),
    ("extern const int live_kinds[];", "uses live_kinds of admit/live/"),
    ("#include <berth/node.h>\nDEFINE_CLEANUP(berth_node *, berth_node_close)", "uses berth_node_close of admit/")])
def test_a_cycle_between_the_subfolders_of_admit_fails(tmp_path, node, fault):
    files = {"admit/api.c": '#include "admit/live/live.h"\nvoid berth_node_close(berth_node *node)\n{\n}',
             "admit/live/live.h": '#include "admit/plan/causes/cause.h"',
             "admit/live/live.c": "const int live_kinds[] = {1};\nint *live_admit(int one,\n    int two)\n{\n}",
             "admit/plan/causes/cause.h": '#include "admit/node/node.h"',
             "admit/node/node.h": node, "base/hidden.h": "int *live_admit(int one, int two);"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    said = run(sys.executable, SOURCE / ".ci/layers.py", *files, cwd=tmp_path, status=int(bool(fault)))
    assert (f"admit/node/node.h {fault}" if fault else "0 faults") in said
