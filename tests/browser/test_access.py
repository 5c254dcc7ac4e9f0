"""Which requests the server answers. Every request goes to loopback; only its headers name other sites."""

import http.client
import socket
import sys

import pytest
from driver import serving

ROUTES = ["/", "/hunt", "/_stcore/health", "/_stcore/host-config", "/tilescope/saves/count", "/tilescope/fit.js"]
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGlsZXNjb3BlIHRlc3RzIQ==",
    "Sec-WebSocket-Protocol": "streamlit",
}
# Streamlit's look-ups of this machine's addresses are replaced, so that one shows as a file and goes nowhere.
WATCHED = """
import pathlib, sys
from streamlit import net_util
net_util.get_internal_ip = net_util.get_external_ip = pathlib.Path("looked up").touch
from tilescope.cli import main
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def status(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    with serving(folder, "--allow-host", "https://Lab.example/", command=(sys.executable, "-c", WATCHED)) as url:

        def ask(path, method="GET", **headers):
            connection = http.client.HTTPConnection("127.0.0.1", int(url.rpartition(":")[2]), timeout=60)
            connection.request(method, path, headers=headers | (SOCKET if path.endswith("stream") else {}))
            answer = connection.getresponse().status
            connection.close()
            assert not (folder / "looked up").exists()
            return answer

        yield ask


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example:80", "127.0.0.1.example", f"{socket.gethostname()}.example", "["]
)
def test_another_site_s_name_is_refused_on_every_route(status, host):
    assert {status(path, Host=host) for path in ROUTES} == {403}
    assert status("/_stcore/stream", Host=host, Origin=f"http://{host}") == 403
    assert status("/_stcore/upload_file/a/b", "PUT", Host=host) == 403


@pytest.mark.parametrize(
    "host", ["localhost:9000", "LOCALHOST", "127.0.0.1:8501", "[::1]:8501", "192.0.2.7", socket.gethostname()]
)
def test_the_machine_s_own_names_are_served(status, host):
    assert {status(path, Host=host) for path in ROUTES} == {200}
    assert status("/_stcore/stream", Host=host, Origin=f"http://{host.lower()}") == 101


@pytest.mark.parametrize("origin", ["https://other.example", "http://192.0.2.7", "http://localhost:3000", "null"])
def test_another_site_s_page_is_refused(status, origin):
    assert {status(path, Host="localhost:8501", Origin=origin) for path in (*ROUTES, "/_stcore/stream")} == {403}


@pytest.mark.parametrize("host", ["lab.example", "127.0.0.1:8501"])
def test_a_proxy_that_was_named_is_served_whether_or_not_it_keeps_the_host(status, host):
    assert status("/", Host=host) == 200
    assert status("/_stcore/stream", Host=host, Origin="https://lab.example:8443") == 101
