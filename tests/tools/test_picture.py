"""What -o svg and -o html draw."""

import re
from xml.etree import ElementTree

from berth_cli import DRIVER, GPU, HOSTILE, berth, claim_objects, deletion, node, pod, refusal, split_gpus

SVG = "{http://www.w3.org/2000/svg}"


def draw(*arguments, command="simulate", status=0):
    return ElementTree.fromstring(berth(command, "-o", "svg", *arguments, status=status).stdout)


def boxes(drawing):
    """From each box's tooltip to its label."""
    return {group.findtext(f"{SVG}title"): "".join(group.find(f"{SVG}text").itertext())
            for group in drawing.iter(f"{SVG}g") if group.find(f"{SVG}title") is not None}


def words(drawing):
    return " ".join(" ".join(text.itertext()) for text in drawing.iter(f"{SVG}text"))


def test_what_a_pod_holds_has_its_letter(tmp_path):
    drawn = boxes(draw(*node(tmp_path, pod("first", memory="8Gi", gpus=1), pod("second", cpu=8))))
    assert drawn["CPU 1: default/first"] == drawn["memory: default/first"] == "A"
    assert drawn["CPU 15: default/second"] == "B"
    assert drawn[f"{GPU} gpu0: default/first"] == "A gpu0"
    assert (drawn["CPU 0: reserved"], drawn["CPU 2"]) == ("", "2")


def test_memory_bars_are_to_scale(tmp_path):
    drawing = draw(*node(tmp_path, pod("quarter", cpu=8, memory="4Gi")))
    card = next(g for g in drawing.iter(f"{SVG}g") if g.findtext(f"{SVG}text") == "NUMA 1")
    bar, share = card.find(f"{SVG}rect[@class='bar']"), card.find(f"{SVG}g[@class='box share c0']/{SVG}rect")
    assert float(share.get("width")) == float(bar.get("width")) / 4


def test_claimed_and_unhealthy_devices_are_drawn(tmp_path):
    sick = [dict(id="sick", numaNodes=[0], healthy=False), dict(id="nowhere")]
    drawn = boxes(draw(*node(tmp_path, *claim_objects(2, 1), pod("a", claim="gpus"), gpus=sick)))
    assert {f"{DRIVER} dev-0: default/a", f"{DRIVER} dev-1", f"{GPU} sick, unhealthy", f"{GPU} nowhere"} <= set(drawn)


def test_a_rejection_shows_what_blocks_it_on_each_numa_node(tmp_path):
    said = words(draw(*node(tmp_path, *split_gpus()), command="explain", status=1))
    assert "default/late is rejected: TopologyAffinityError" in said and "gets it admitted" in said
    assert said.count("only 1, wants 2") == 2


def test_step_picks_the_state(tmp_path):
    arguments = node(tmp_path, pod("brief"), deletion("brief"))
    held = ["CPU 1: default/brief" in boxes(draw("--step", step, *arguments)) for step in range(3)]
    assert held == [False, True, False]
    assert "the last step is 2" in refusal("simulate", "-o", "svg", "--step", 3, *arguments)


def test_many_pods_keep_distinct_letters(tmp_path):
    drawn = boxes(draw(*node(tmp_path, *[pod(f"p{i}", cpu="1m", memory="1Mi") for i in range(60)])))
    assert (drawn["Z: default/p25"], drawn["AA: default/p26"], drawn["BH: default/p59"]) == ("Z", "AA", "BH")


def test_names_stay_text_in_the_drawing(tmp_path):
    drawing = draw(*node(tmp_path, pod("a", gpus=1), gpus=[dict(id=HOSTILE + "\uffff", numaNodes=[0])]))
    assert any("<script>" in title for title in boxes(drawing))
    assert not list(drawing.iter(f"{SVG}script"))


def test_compare_draws_the_winner(tmp_path):
    assert "policy " in words(draw("--shuffles", 0, *node(tmp_path, *split_gpus()), command="compare"))


def test_the_page_of_a_long_run_is_bounded_and_keeps_late_rejections(tmp_path):
    steps = [step for i in range(400) for step in (pod(f"p{i}"), deletion(f"p{i}"))]
    page = berth("simulate", "-o", "html", *node(tmp_path, *steps, pod("wide", cpu=10), pod("last")), status=1).stdout
    shown = [int(step) for step in re.findall(r"<article data-step='(\d+)'", page)]
    assert shown == [*range(200), 801, 802]
    assert "Of 802 steps, 201 are drawn" in page
    assert not re.search(r"src=|href=|@import|url\((?!#)", page)


def test_empty_numa_nodes_share_one_line_unless_they_have_a_device(tmp_path):
    machine = dict(numaNodesWithoutCpus=[dict(memory="1Gi"), dict(count=4)])
    drawn = words(draw(*node(tmp_path, machine=machine, gpus=[dict(id="gpu0", numaNodes=[5])]), command="topology"))
    assert re.findall(r"NUMA (\d+)", drawn) == ["0", "1", "2", "5"]
    assert "3 empty NUMA nodes, without CPUs, memory or devices: 3-4,6" in drawn
