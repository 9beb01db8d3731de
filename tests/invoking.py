from click.testing import CliRunner

from oarf.cli import main


def invoke(*words):
    """Run the oarf command in this process. A bug raises its own exception."""
    return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)
