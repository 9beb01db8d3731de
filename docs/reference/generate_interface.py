"""Writes commands.md and api.md from the commands' help and the API's docstrings."""

import inspect
import re
from pathlib import Path

import click

import oarf
from oarf.cli import main

NOTICE = "<!-- Written by generate_interface.py; edit the source instead. -->"
COMMANDS = """\
Results go to standard output, as JSON with `--json`; progress and notes go to standard error.
The exit status is 0 when done, and 1 for bad input or a failed check.
`oarf --version` shows the version.

For completion in the shell, put one of these lines in its start-up file:

```text
eval "$(_OARF_COMPLETE=bash_source oarf)"
eval "$(_OARF_COMPLETE=zsh_source oarf)"
_OARF_COMPLETE=fish_source oarf | source
```"""
API = """\
`oarf.load(path)` returns a `Project`, which has a method for each command. Bad input raises
`oarf.OarfError`. Notes go to the logger `oarf`."""


def commands():
    widths = {"terminal_width": 100, "max_content_width": 100}
    root = click.Context(main, info_name="oarf", **widths, **main.context_settings)
    parts = ["# Commands", NOTICE, COMMANDS]
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        text = click.Context(command, root, name).get_help()
        parts += [f"## oarf {name}", f"```text\n{text}\n```"]
    return "\n\n".join(parts) + "\n"


def entry(name, member):
    text = (inspect.getdoc(member) or "").replace("``", "`")
    if not inspect.isfunction(member):
        return [f"### {name}", text]
    signature = inspect.signature(member)
    given = [one for one in signature.parameters.values() if one.name != "self"]
    bare = [one.replace(annotation=one.empty) for one in given]
    call = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    call = re.sub(r"<function .*? at \w+>", "...", call)
    return [f"### {name}", f"```text\n{name}{call} -> {signature.return_annotation}\n```", text]


def api():
    parts = ["# Python API", NOTICE, API, "## Functions"]
    for name in oarf.__all__:
        if inspect.isfunction(member := getattr(oarf, name)):
            parts += entry(f"oarf.{name}", member)
    parts.append("## Project")
    for name, member in inspect.getmembers(oarf.Project):
        if not name.startswith("_"):
            parts += entry(name, member)
    return "\n\n".join(filter(None, parts)) + "\n"


PAGES = {"commands.md": commands, "api.md": api}

if __name__ == "__main__":
    for page, make in PAGES.items():
        Path(__file__).with_name(page).write_text(make(), encoding="utf-8")
