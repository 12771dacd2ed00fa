"""Programs built on the first release's headers run on today's library."""

import re
import subprocess

from berth_cli import SOURCE
from old_programs import BUILD, FROZEN, assert_all_works, run_old_host, structs

OLD, NEW = structs(FROZEN), structs(SOURCE / "include")
SIZED = {name for name, body in NEW.items() if body.startswith("size_t size;")} - {"berth_error"}


def fields(body):
    return [re.search(r"\(\*(\w+)\)|(\w+)(?:\[\w+\])?$", field).group(1, 2) for field in body.split(";")[:-1]]


def evaluate(folder, include, expressions):
    prints = "".join(f'printf("%zu ", {expression});' for expression in expressions)
    subprocess.run(["cc", "-xc", "-", "-I", include, "-o", folder / "print"], check=True, text=True,
                   input=f"#include <stdio.h>\n#include <berth/berth.h>\nint main(void) {{ {prints} }}")
    return list(map(int, subprocess.check_output([folder / "print"]).split()))


def test_an_old_host_and_an_old_policy_plugin_work(tmp_path):
    assert_all_works(run_old_host(BUILD / "libberth.so", tmp_path))


def test_a_struct_that_cannot_grow_has_not():
    assert {name: NEW[name] for name in OLD.keys() - SIZED} == {name: OLD[name] for name in OLD.keys() - SIZED}


def test_no_struct_that_can_grow_is_held_by_value():
    held = {(name, kind) for name, body in NEW.items() for kind in re.findall(r"(berth_\w+) \w+(?:\[\w+\])?;", body)}
    arrays = {(name, kind) for name, body in NEW.items() for kind in re.findall(r"(berth_\w+) \*\w+s; size_t", body)}
    assert ("berth_placement", "berth_id_list") in held and ("berth_query", "berth_supply") in arrays
    assert not {(name, kind) for name, kind in held | arrays if kind in SIZED}


def test_no_field_is_added_in_old_padding(tmp_path):
    """There `size` would not tell whether it is present, and an old program may leave any bytes."""
    names = sorted(SIZED & OLD.keys() - {"berth_api"})
    added = {name: fields(NEW[name])[len(fields(OLD[name])):] for name in names}
    old_ends = evaluate(tmp_path, FROZEN, [f"sizeof({name})" for name in names])
    new_starts = evaluate(tmp_path, SOURCE / "include", [
        f"offsetof({name}, {added[name][0][0] or added[name][0][1]})" if added[name] else f"sizeof({name})"
        for name in names])
    assert not [name for name, end, start in zip(names, old_ends, new_starts) if start < end]
