import http.server
import subprocess
import threading
from pathlib import Path

import pytest

from oarf.ontologies import vocabulary


@pytest.fixture(scope="session")
def owl_api(need, tmp_path_factory):
    """Runs jobs such as ``("check", file)`` in Protégé's library, and returns its complaints."""
    jars = Path(need("/usr/share/java/owlapi-api.jar")).with_name("*")
    program = Path(__file__).with_name("java") / "OwlApi.java"
    terms = tmp_path_factory.mktemp("vocabulary") / "oarf.ttl"
    terms.write_text(vocabulary.turtle(), encoding="utf-8")

    def run(*jobs):
        lines = "".join("\t".join(map(str, job)) + "\n" for job in [("know", terms), *jobs])
        java = [need("java"), "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8"]
        ended = subprocess.run(
            [*java, "-cp", jars, program], input=lines, capture_output=True, encoding="utf-8"
        )
        assert ended.returncode == 0, ended.stderr[-2000:]
        return ended.stdout.splitlines()

    return run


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
