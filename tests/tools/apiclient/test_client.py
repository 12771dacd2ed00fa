"""Logging in, trusting the server, and single requests."""

import base64

import pytest

from api_driver import call
from cluster.control_plane import make_certificate


def test_a_request_has_its_method_body_and_token(server):
    server.answer(b"done")
    assert call(server.kubeconfig(), "PATCH", "/api/v1/x", '{"a":1}') == "done"
    [request] = server.requests
    assert (request.method, request.path, request.body) == ("PATCH", "/api/v1/x", '{"a":1}')
    assert request.headers["Authorization"] == "Bearer secret"


def test_dots_in_a_path_lead_to_no_other_object(server):
    server.answer()
    call(server.kubeconfig(), "GET", "/api/v1/namespaces/a/pods/../secrets")
    assert server.requests[0].path == "/api/v1/namespaces/a/pods/../secrets"


def test_an_authority_may_be_in_the_kubeconfig_and_a_token_in_a_file_beside_it(server):
    (server.folder / "token").write_text("from-file\r\n")
    data = base64.b64encode((server.folder / "tls.crt").read_bytes()).decode()
    server.answer()
    call(server.kubeconfig({"certificate-authority": "", "certificate-authority-data": data}, tokenFile="token"))
    assert server.requests[0].headers["Authorization"] == "Bearer from-file"


def test_a_certificate_of_another_authority_is_refused(server):
    make_certificate(server.folder, "other")
    assert "certificate" in call(server.kubeconfig({"certificate-authority": "other.crt"}), status=2)
    assert server.requests == []


def test_a_certificate_for_another_name_is_refused_unless_that_is_the_tls_server_name(servers):
    server = servers(hosts="DNS:api.test")
    server.answer(b"hello")
    assert "127.0.0.1" in call(server.kubeconfig(), status=2) and server.requests == []
    assert call(server.kubeconfig({"tls-server-name": "api.test"})) == "hello"


def test_skipping_the_check_is_warned_of(server):
    server.answer()
    assert "anyone can pose" in call(server.kubeconfig({"certificate-authority": "", "insecure-skip-tls-verify": True}))


def test_only_the_kubeconfigs_proxy_is_used(server, servers):
    proxy = servers(tls=False)
    server.answer(b"direct")
    assert call(server.kubeconfig(), env=dict(https_proxy=proxy.url, ALL_PROXY=proxy.url, no_proxy="")) == "direct"
    assert proxy.requests == []
    proxy.answer(code=403)
    call(server.kubeconfig({"proxy-url": proxy.url}), status=2, env=dict(no_proxy="*"))
    assert [request.method for request in proxy.requests] == ["CONNECT"]


def test_the_token_goes_neither_over_plain_http_nor_after_a_redirection(server, servers):
    plain = servers(tls=False)
    server.answer(code=302, Location=plain.url)
    assert "302" in call(server.kubeconfig(), status=2) and plain.requests == []
    plain.answer()
    call(plain.kubeconfig())
    assert "Authorization" not in plain.requests[0].headers


def test_a_429_is_sent_again_after_its_retry_after_if_the_deadline_allows(server):
    server.answer(code=429, Retry_After="2")
    server.answer(b"now")
    assert call(server.kubeconfig()) == "now"
    assert server.requests[1].time - server.requests[0].time >= 2
    server.answer(dict(message="slow down"), code=429, Retry_After="59")
    assert "429: slow down" in call(server.kubeconfig(), milliseconds=30000, status=2)


def test_a_silent_server_costs_only_the_deadline(server):
    assert "time" in call(server.kubeconfig(), milliseconds=200, status=2)


@pytest.mark.parametrize("cluster, user, message", [
    ({}, dict(exec=dict(command="login")), '"exec" is not supported'),
    ({}, dict(tokenFile="absent"), "absent: No such file"),
    ({}, dict(token="two\nlines"), "more than one word"),
    ({"server": "127.0.0.1:6443"}, {}, "needs a server"),
    ({"certificate-authority-data": "-----BEGIN"}, {}, "certificate-authority-data is not base64"),
])
def test_a_kubeconfig_that_cannot_work_says_why(server, cluster, user, message):
    assert message in call(server.kubeconfig(cluster, **user), status=2)


@pytest.mark.parametrize("text, message", [
    ("", "is empty"), ("kind: Config\n", "no current-context"),
    ("kind: Config\ncurrent-context: prod\n", 'config:2: there is no context "prod"'),
])
def test_a_file_without_a_usable_context_says_so(tmp_path, text, message):
    (tmp_path / "config").write_text(text)
    assert message in call(tmp_path / "config", status=2)
