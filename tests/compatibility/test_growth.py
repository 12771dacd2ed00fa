"""Old programs run on a library in which every public struct has gained a field."""

import re
import shutil
import subprocess

import pytest
from berth_cli import SOURCE
from old_programs import FROZEN, PAST_THE_END, assert_all_works, run_old_host, structs

HANDED_IN = [name for name in re.findall(r"X\((berth_\w+),", (SOURCE / "base/sized.h").read_text())
             if name in structs(FROZEN)]

# Lets a test have one struct copied whole, whatever its size.
WRONG_COPY = """
#include <stdlib.h>
static inline const void *copy_wrongly_if_told(void *zeroed, size_t full_size, const void *given, size_t first_size,
                                               const char *name)
{
    const char *told = getenv("COPY_WHOLE");
    return given && told && strcmp(name + strlen("FIRST_SIZE_"), told) == 0
        ? memcpy(zeroed, given, full_size) : sized_copy(zeroed, full_size, given, first_size);
}
#define sized_copy(zeroed, full_size, given, first) copy_wrongly_if_told(zeroed, full_size, given, first, #first)
"""


@pytest.fixture(scope="module")
def grown_library(tmp_path_factory):
    source = tmp_path_factory.mktemp("grown") / "berth"
    shutil.copytree(SOURCE, source, ignore=shutil.ignore_patterns(".git", "build", "build-*", "tests"))
    for header in source.glob("include/berth/*.h"):
        header.write_text(re.sub(r"(typedef struct (?!berth_error)(\w+) \{\s*size_t size;.*?)(\} \2;)",
                                 r"\1int64_t appended;\n\3", header.read_text(), flags=re.S))
    with open(source / "base/sized.h", "a") as sized:
        sized.write(WRONG_COPY)
    subprocess.run(["meson", "setup", "--buildtype=plain", "-Dtests=disabled", "build"], cwd=source, check=True)
    subprocess.run(["meson", "compile", "-C", "build", "berth:shared_library"], cwd=source, check=True)
    return source / "build/libberth.so"


def test_old_programs_work_after_a_field_is_appended_to_each_struct(grown_library, tmp_path):
    assert_all_works(run_old_host(grown_library, tmp_path))


@pytest.mark.parametrize("struct", HANDED_IN)
def test_a_copy_that_ignores_the_size_is_caught(grown_library, tmp_path, struct):
    assert run_old_host(grown_library, tmp_path, COPY_WHOLE=struct).returncode == PAST_THE_END
