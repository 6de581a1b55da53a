import socket

from tests.processes import Process


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Process(port, module="monitor.kafka.local") as kafka:
            assert kafka.wait() == 1
            assert f"cannot listen on port {port}" in kafka.stderr
