"""The test cluster itself: other tests rely on its stand-ins to look like kubelets."""

import json
import random

from berth_cli import berth, berth_json, write
from cluster import PODS, Hardware, Kubelets, StandIn, random_pod, wait


def test_a_snapshot_of_a_stand_in_predicts_what_it_does(plane, tmp_path):
    nodes = [StandIn(plane.folder / "two"),
             StandIn(plane.folder / "four", Hardware(numa_nodes=4), topologyManagerPolicy="restricted")]
    rng = random.Random(1)
    with Kubelets(plane, nodes) as kubelets:
        plane.start_scheduler()
        for number in range(12):
            plane.must("POST", PODS, random_pod(rng, f"p{number}"))
        wait("an admission", lambda: kubelets.having("Running"))
        plane.must("DELETE", f"{PODS}/{kubelets.having('Running')[0]['metadata']['name']}")
        kubelets.settle()
        for node in nodes:
            pods = tmp_path / f"{node.name}.json"
            pods.write_text(json.dumps(plane.must("GET", f"{PODS}?fieldSelector=spec.nodeName={node.name}")))
            berth("collect", "--host-root", node.root, "--pods", pods, tmp_path / node.name)
            for pod in (random_pod(rng, "new") for _ in range(8)):
                expected = node.decide(pod)
                found = berth_json("simulate", "--snapshot", tmp_path / node.name, write(tmp_path / "new", pod),
                                   status=int(not expected["admitted"]))
                assert found["decisions"][0].get("containers") == expected.get("containers")
