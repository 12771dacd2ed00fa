"""`kubectl berth` on a cluster whose agent publishes its node."""

import json

from berth_cli import berth, berth_json
from cluster import make_pod


def test_a_live_cluster_and_its_copy_give_the_verdicts_of_the_node(plane, beside, tmp_path):
    agent = beside(topologyManagerPolicy="single-numa-node").start()
    agent.wait_reported(*[agent.play(make_pod(name, gpus=3)) for name in ("left", "right")])
    late = agent.play(make_pod("late", gpus=2))
    asked = tmp_path / "asked.json"
    asked.write_text(json.dumps(dict(kind="List", items=[make_pod("one", gpus=1), make_pod("two", gpus=2)])))
    live = plane.environment()

    berth("collect", "--cluster", tmp_path / "copy", env=live)
    for source in ([], ["--cluster", tmp_path / "copy"]):
        workloads = berth_json("fleet", asked, *source, env=live, status=1)["pods"]
        assert [[node["admitted"] for node in each["nodes"]] for each in workloads] == [[True], [False]]
        told = berth("explain", f"pod/{late['metadata']['name']}", *source, env=live, status=1).stdout
        assert "TopologyAffinityError" in told and agent.name in told
        berth("simulate", "--node", agent.name, asked, *source, env=live, status=1)
