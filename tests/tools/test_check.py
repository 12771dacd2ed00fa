"""berth check."""

import json

import pytest

from berth_cli import POLICY, SOURCE, berth, berth_json, hardware, node, write


def problems(*arguments, **options):
    answer = berth_json("check", *arguments, status=2, **options)
    assert not answer["valid"]
    return answer["problems"]


def mentions(found, folder, *words):
    """How many problems have each word, outside the folder's path, which has pytest's run number."""
    return [sum(word in problem.replace(str(folder), "") for problem in found) for word in words]


@pytest.mark.parametrize("policy", sorted((SOURCE / "policies").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_ready_made_policy_is_valid(tmp_path, policy):
    assert berth_json("check", *hardware(tmp_path), policy) == dict(valid=True, problems=[], warnings=[])


def test_every_problem_is_listed_once(tmp_path):
    found = problems(*node(tmp_path, topologyManagerScope="Pod", reservedSystemCPUs="99",
                           gpus=[dict(id="gpu", numaNodes=[7])]))
    assert mentions(found, tmp_path, '"Pod"', "99", "devices.yaml") == [1, 1, 1]


def test_a_policys_own_options_are_checked_beside_other_problems(tmp_path):
    found = problems(*node(tmp_path, topologyManagerPolicy="aligned", reservedSystemCPUs="99",
                           topologyManagerPolicyOptions=dict(alignment="rack")))
    assert mentions(found, tmp_path, "rack", "99") == [1, 1]


def test_the_policy_is_checked_even_when_the_machine_is_missing(tmp_path):
    policy = write(tmp_path / "policy.yaml", dict(topologyManagerPolicy="strict"))
    assert len(problems("-m", tmp_path / "absent.xml", policy)) == 2


def test_standard_input_is_read_once(tmp_path):
    [problem] = problems(*hardware(tmp_path), "-", input=json.dumps(POLICY | dict(reservedSystemCPUs="99")))
    assert "99" in problem


def test_a_near_miss_is_a_warning(tmp_path):
    done = berth("check", *node(tmp_path, maxpods=10))
    assert "is valid, with 1 warning." in done.stdout and "maxPods" in done.stderr


def test_problems_go_to_standard_error(tmp_path):
    done = berth("check", *node(tmp_path, reservedSystemCPUs="99"), status=2)
    assert done.stdout == "1 problem.\n" and "policy.yaml" in done.stderr


@pytest.mark.parametrize("setting, advice", [
    ({"pods-per-core": 2}, 'did you mean "podsPerCore"?'),
    ({"max_pods": 2}, 'did you mean "maxPods"?'),
    ({"full-pcpus-only": True}, "belongs under cpuManagerPolicyOptions"),
    ({"spec": {"maxPods": 2}}, 'maxPods is ignored under "spec"'),
])
def test_a_setting_that_a_kubelet_would_lose_gets_a_warning(tmp_path, setting, advice):
    [warning] = berth_json("check", *node(tmp_path, **setting))["warnings"]
    assert advice in warning
