"""What `meson install` gives."""

import json
import os
import re
import shutil

import pytest

from kubelet_host import check_the_readmes_recipe
from shipping import BUILD, HOST, POD, POD_CPUS, SOURCE, node_arguments, run

OPTIONS = {entry["name"]: entry["value"] for entry in json.loads(run("meson", "introspect", "--buildoptions", BUILD))}
HEADERS = sorted(header.name for header in SOURCE.glob("include/berth/*.h"))


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return folder


@pytest.fixture
def prefix(stage):
    return stage / OPTIONS["prefix"].lstrip("/")


@pytest.fixture
def libraries(prefix):
    return prefix / OPTIONS["libdir"]


def symbols(library, which):
    return {line.split()[-1].split("@")[0] for line in run("nm", "-D", which, library).splitlines()}


def test_the_library_has_a_versioned_name(libraries):
    assert "[libberth.so.1]" in run("readelf", "-d", libraries / "libberth.so")
    assert (libraries / "libberth.so.1").exists()


def test_the_headers_the_hook_table_and_the_exports_have_the_same_functions(prefix, libraries):
    text = "".join((prefix / "include/berth" / name).read_text() for name in HEADERS)
    declared = set(re.findall(r"^BERTH_API [^(]*\b(berth_\w+)\(", text, re.M)) - {"berth_policy_plugin"}
    listed = {f"berth_{name}" for name in ["hook", *re.findall(r"^ +X\(([a-z_]+)\)", text, re.M)]}
    assert "berth_admit" in listed
    assert symbols(libraries / "libberth.so", "--defined-only") - {"BERTH_1"} == listed == declared


def test_the_library_cannot_end_its_host_print_or_take_its_signals(libraries):
    rude = {"__assert_fail", "abort", "exit", "_exit", "stdout", "stderr", "puts", "printf", "signal", "sigaction"}
    used = symbols(libraries / "libberth.so", "--undefined-only")
    assert "malloc" in used and not used & rude


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_each_header_compiles_alone_and_twice(prefix, tmp_path, compiler):
    for name in HEADERS:
        (tmp_path / name).write_text(f"#include <berth/{name}>\n" * 2)
    run(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-I", prefix / "include",
        *HEADERS, cwd=tmp_path)


@pytest.mark.parametrize("compiler", ["cc -xc", "c++ -xc++"])
def test_pkg_config_is_all_that_a_host_needs(stage, libraries, tmp_path, compiler):
    only_berth = dict(PKG_CONFIG_LIBDIR=str(libraries / "pkgconfig"), PKG_CONFIG_SYSROOT_DIR=str(stage))
    flags = run("pkg-config", "--cflags", "--libs", "berth", env=only_berth).split()
    run(*compiler.split(), "-", "-o", tmp_path / "host", *flags, input=HOST)
    assert run(tmp_path / "host", env=dict(LD_LIBRARY_PATH=str(libraries))) == "out of memory\n"


@pytest.mark.skipif(OPTIONS["prefix"] == "/usr", reason="a build for /usr has no run path")
def test_the_installed_program_admits_a_pod_without_the_checkout(prefix):
    program = prefix / "bin/berth"
    assert f"libberth.so.1 => {prefix}/" in run("ldd", program)
    arguments = node_arguments(prefix / "share")
    assert POD_CPUS in run(program, "simulate", *arguments, "-o", "json", "-", input=POD, cwd="/")


@pytest.mark.skipif(OPTIONS["prefix"] == "/usr", reason="a build for /usr has no run path")
def test_the_readmes_recipe_for_a_node_works_as_installed(prefix, tmp_path):
    check_the_readmes_recipe(prefix / "bin", tmp_path)


def test_the_manuals_commands_run_from_its_installed_folder(prefix, libraries):
    said = run(prefix / "bin/berth", "check", "-m", "examples/machines/gpu-server.yaml", "policies/restricted.yaml",
               cwd=prefix / "share/doc/berth", env=dict(LD_LIBRARY_PATH=str(libraries)))
    assert "is valid" in said and (prefix / "share/doc/berth/docs/../schemas/output.schema.json").is_file()


@pytest.mark.parametrize("page, words", [
    ("man1/berth.1", "--machine"), ("man1/kubectl-berth.1", "kubectl berth COMMAND"),
    ("man8/berth-agent.8", "--nri SOCKET --policy"), ("man8/berth-scheduler.8", "--listen")])
def test_man_pages_render_without_warnings(prefix, page, words):
    text = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man" / page)
    assert words in text and "troff:" not in text


@pytest.mark.parametrize("path", ["bash-completion/completions/berth", f"{OPTIONS['zsh_completions']}/_berth",
                                  "fish/vendor_completions.d/berth.fish"])
def test_completions_are_where_shells_look(prefix, path):
    assert "simulate" in (prefix / "share" / path).read_text()


@pytest.mark.parametrize("words, offered, files", [
    (["f"], ["fleet"], False), (["fleet", "--clu"], ["--cluster"], False), (["fleet", ""], [], True),
    (["simulate", "-o", "j"], ["json"], False), (["simulate", "--output", "s"], ["svg"], False),
    (["simulate", "--policy", ""], [], True), (["simulate", "--node", ""], [], False), (["absent", ""], [], False)])
def test_kubectl_is_told_how_to_complete_the_plugin(prefix, libraries, words, offered, files):
    said = run(prefix / "bin/kubectl_complete-berth", *words, env=dict(LD_LIBRARY_PATH=str(libraries)))
    assert [line.split("\t")[0] for line in said.splitlines()] == [*offered, ":0" if files else ":4"]


@pytest.mark.parametrize("daemon, typed, option", [("berth-agent", "--bes", "--beside-kubelet"),
                                                   ("berth-scheduler", "--lis", "--listen")])
@pytest.mark.parametrize("shell, script", [
    ("bash", 'source bash-completion/completions/{0}; _berth_daemon {0} {1}; echo "${{COMPREPLY[@]}}"'),
    ("fish", "source fish/vendor_completions.d/{0}.fish; complete -C '{0} {1}'")])
def test_a_daemons_options_are_completed(prefix, libraries, tmp_path, shell, script, daemon, typed, option):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    env = dict(PATH=f"{prefix}/bin:{os.environ['PATH']}", LD_LIBRARY_PATH=str(libraries), HOME=str(tmp_path))
    assert run(shell, "-c", script.format(daemon, typed), cwd=prefix / "share", env=env).split() == [option]


@pytest.mark.parametrize("pattern, folder", [("policies/*.yaml", "berth"), ("schemas/*", "berth"),
                                             ("deploy/**/*.yaml", "berth"),
                                             ("docs/*.md", "doc/berth"), ("examples/pods/*", "doc/berth")])
def test_every_data_file_is_installed(prefix, pattern, folder):
    wanted = [path.relative_to(SOURCE) for path in SOURCE.glob(pattern)]
    assert wanted and [path for path in wanted if not (prefix / "share" / folder / path).is_file()] == []


def test_the_systemd_unit_starts_the_installed_agent(stage, prefix):
    program = re.search(r"^ExecStart=/(\S+)", (prefix / "lib/systemd/system/berth-agent.service").read_text(), re.M)[1]
    assert stage / program == prefix / "bin/berth-agent" and (stage / program).is_file()
