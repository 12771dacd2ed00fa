"""Listing and watching, against a server that misbehaves to order."""

import json

import pytest

from api_driver import Watch
from cluster import wait
from cluster.control_plane import make_certificate


def item(name, version, uid=None, **more):
    return dict(metadata=dict(name=name, namespace="default", uid=uid or name, resourceVersion=str(version)), **more)


def page(version, *items, more=""):
    return dict(kind="ConfigMapList", metadata={"resourceVersion": str(version), "continue": more}, items=items)


def event(kind, *arguments):
    return dict(type=kind, object=item(*arguments) | dict(kind="ConfigMap"))


def test_it_lists_in_pages_then_watches_and_resumes_from_the_last_version(server):
    server.answer(page(5, item("a", 1), more="next+page=="))
    server.answer(page(5, item("b", 2)))
    server.answer(event("MODIFIED", "a", 6), event("DELETED", "b", 7),
                  dict(type="BOOKMARK", object=dict(metadata=dict(resourceVersion="9"))), b'{"type":"ADD')
    server.answer(event("ADDED", "c", 10))
    with Watch(server.kubeconfig()) as watch:
        assert json.loads(watch.line().split(" ", 3)[3]) == item("a", 1, kind="ConfigMap", apiVersion="v1")
        assert watch.told(5) == ["changed default/b", "current", "changed default/a", "deleted default/b",
                                 "changed default/c"]
    queries = [request.query for request in server.requests]
    assert queries[1]["continue"] == "next+page==" and queries[0]["fieldSelector"] == "metadata.namespace=default"
    assert [query["resourceVersion"] for query in queries[2:4]] == ["5", "9"] and watch.log == []


@pytest.mark.parametrize("code, answer", [
    (410, dict(kind="Status", code=410)), (200, dict(type="ERROR", object=dict(kind="Status", code=410))),
    (504, dict(message="Too large resource version")), (200, b"<html>\n"), (200, b" " * (17 << 20)),
], ids=["410", "ERROR event", "504", "no JSON", "endless line"])
def test_after_an_expired_version_or_a_fault_it_lists_again_and_tells_only_what_has_changed(server, code, answer):
    server.answer(page(5, item("same", 1), item("gone", 2), item("reborn", 3), item("edited", 4)))
    server.answer(answer, code=code)
    server.answer(page(20, item("same", 1), item("reborn", 11, "second"), item("edited", 12)))
    with Watch(server.kubeconfig()) as watch:
        assert watch.told(11)[4:] == ["current", "behind", "deleted default/reborn", "changed default/reborn",
                                      "changed default/edited", "deleted default/gone", "current"]


def test_after_a_refused_certificate_the_authority_is_read_again(server):
    make_certificate(server.folder, "old")
    server.answer(page(5, item("a", 1)))
    with Watch(server.kubeconfig({"certificate-authority": "old.crt"})) as watch:
        wait("the refusal", lambda: any("certificate" in line for line in watch.log))
        (server.folder / "tls.crt").rename(server.folder / "old.crt")
        wait("a request", lambda: server.requests, 20)
        assert watch.told(2) == ["changed default/a", "current"]


def test_a_list_that_expires_half_way_deletes_nothing(server):
    server.answer(page(5, item("a", 1), item("b", 2)))
    server.answer(code=410)
    server.answer(page(6, item("a", 1), more="x"))
    server.answer(code=410)
    server.answer(page(7, item("a", 1), item("b", 2)))
    with Watch(server.kubeconfig()) as watch:
        assert watch.told(5)[2:] == ["current", "behind", "current"]


def test_it_waits_out_429s(server):
    server.answer(code=429, Retry_After="1")
    server.answer(page(5))
    server.answer(code=429, Retry_After="1")
    server.answer(event("ADDED", "a", 6))
    with Watch(server.kubeconfig()) as watch:
        assert watch.told(2) == ["current", "changed default/a"]
    times = [request.time for request in server.requests]
    assert times[1] - times[0] >= 1 and times[3] - times[2] >= 1


def test_a_replaced_token_is_used_and_one_trouble_is_logged_once(server):
    token = server.folder / "token"
    token.write_text("old")
    server.answer(code=401)
    with Watch(server.kubeconfig(tokenFile="token")) as watch:
        wait("a second try", lambda: len(server.requests) == 2)
        token.write_text("new")
        server.answer(code=401)
        server.answer(page(5))
        assert watch.told(1) == ["current"]
        wait("the watch", lambda: len(server.requests) == 4 and len(watch.log) == 2)
    assert [request.headers["Authorization"] for request in server.requests][1:3] == ["Bearer old", "Bearer new"]
    assert "401" in watch.log[0] and "again" in watch.log[1]


def test_huge_and_deep_objects_spoil_no_other(server):
    deep = json.dumps(page(5, item("deep", 1, data="HERE"), item("plain", 2, data='"]}\\')))
    server.answer(b" " * (33 << 20))
    server.answer(deep.replace('"HERE"', "[" * 9000 + "]" * 9000).encode())
    with Watch(server.kubeconfig()) as watch:
        assert watch.told(3) == ["changed default/deep", "changed default/plain", "current"]
    assert int(server.requests[1].query["limit"]) < int(server.requests[0].query["limit"])


def test_an_optional_kind_that_the_server_lacks_has_no_objects(server):
    server.answer(code=404)
    with Watch(server.kubeconfig(), "optional") as watch:
        assert watch.told(1) == ["current"]
