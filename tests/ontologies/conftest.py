import http.server
import threading

import pytest


@pytest.fixture
def server():
    """The address of a local web server. The test fails if anything asks it for anything."""
    visits = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def handle(self):
            visits.append(self.rfile.readline())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}/data"
        listening.shutdown()
    assert visits == []
