"""Runs commands in this process."""

from click.testing import CliRunner

from oarf.cli import main


def invoke(*words):
    """Run the oarf command in this process. A bug raises its own exception."""
    return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


def derive(project, *options):
    result = invoke("derive", str(project.path), *map(str, options))
    assert result.exit_code == 0, result.output
    return result.stdout
