"""Plays one workload through a real kube-scheduler, without berth and with it. scripts/demo runs this."""

import argparse
import statistics
import sys
import time

from cluster import ControlPlane, wait
from cluster.scheduling import Extender, gpu_nodes

ROWS = ("pods admitted", "pods rejected by their node", "pods left waiting beside free room",
        "running pods that are aligned", "GPUs in use", "pods bound a second, in a burst",
        "pods admitted a second")


def bound_count(scene):
    return sum("nodeName" in pod["spec"] for pod in list(scene.kubelets.pods.values()))


def burst_rates(scene):
    """Of the first wave, whose pods all wait when the scheduler starts."""
    start, count, rates = time.monotonic(), 2 * len(scene.agents), []
    for progress in (lambda: bound_count(scene), lambda: len(scene.kubelets.admitted)):
        wait("the burst", lambda: progress() >= count, 600)
        rates.append(round(count / (time.monotonic() - start)))
    return rates


def play(options, with_berth):
    with ControlPlane() as plane, gpu_nodes(plane, options.nodes, options.policy.split(",")) as scene:
        extenders = [Extender(plane).start().wait_ready().configuration()] if with_berth else []
        starved, gpu_use, aligned = 0, [], []
        for wave in range(options.waves):
            scene.play_wave(options.seed, wave)
            if not wave:
                plane.start_scheduler(extenders)
                rates = burst_rates(scene) if options.rate else []
            scene.kubelets.settle()
            starved += 0 if options.rate else len(scene.kubelets.starved())
            gpu_use.append(scene.gpu_use())
            aligned.append(scene.aligned_share())
        return [len(scene.kubelets.admitted), len(scene.kubelets.rejected), None if options.rate else starved,
                f"{statistics.mean(aligned):.0%}", f"{statistics.mean(gpu_use):.0%}",
                *rates], scene.kubelets.rejected


def main():
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__.split(". ")[0])
    parser.add_argument("--nodes", type=int, default=8)
    parser.add_argument("--waves", type=int, default=3, help="each brings three pods for each node")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--policy", default="single-numa-node,restricted", help="the nodes' policies, in turn")
    parser.add_argument("--rate", action="store_true", help="time the first wave, and do not look for waiting pods")
    options = parser.parse_args()
    results = []
    for with_berth in (False, True):
        print(f"{options.waves * options.nodes * 3} pods on {options.nodes} stand-in nodes, "
              f"{'with' if with_berth else 'without'} berth ...", file=sys.stderr)
        results.append(play(options, with_berth))
    (alone, rejected), (beside, _) = results
    print(f"\n{'':36}{'kube-scheduler':>16}{'with berth':>12}")
    for label, one, other in zip(ROWS, alone, beside):
        if one is not None:
            print(f"{label:36}{one:>16}{other:>12}")
    if rejected:
        print("\nWithout berth, the first was %s, on %s: %s" % rejected[0])


if __name__ == "__main__":
    main()
