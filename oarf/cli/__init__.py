"""The ``oarf`` command. Each module here that holds a ``command`` is one of its commands.

Command modules import the library inside their function, so that ``--help`` stays quick.
"""

from __future__ import annotations

import pkgutil
from importlib import import_module
from typing import Any

import click

import oarf
from oarf.cli._output import show_notes, tolerate_any_encoding
from oarf.files import explained
from oarf.interrupts import INTERRUPTED
from oarf.sim.errors import did_you_mean


class Commands(click.Group):
    """Finds commands by their file name, and turns expected failures into a message."""

    def main(self, *args: Any, **options: Any) -> Any:
        tolerate_any_encoding()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.removesuffix("_") for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        return import_module(f"{__name__}.{module}").command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        known = self.list_commands(ctx)
        if args[0] not in known and not ctx.resilient_parsing:
            ctx.fail(f"There is no command {args[0]!r}.{did_you_mean(args[0], known)}")
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(ctx, command, rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.exit_code = 1  # type: ignore[misc]
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.exit_code = 1  # type: ignore[misc]
            raise
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            raise SystemExit(INTERRUPTED) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(explained(error))) from error
        except oarf.OarfError as error:
            raise click.ClickException(str(error)) from error


def _refuse_repeats(ctx: click.Context, command: click.Command, args: list[str]) -> None:
    """Click would keep only the last of an option that is given twice."""
    own = click.Context(command, ctx, command.name)
    given = command.make_parser(own).parse_args([*args])[2]
    for option in dict.fromkeys(given):
        if isinstance(option, click.Option) and given.count(option) > 1:
            is_switch = option.is_flag and not option.secondary_opts
            if not (option.multiple or is_switch):
                names = " or ".join(option.opts[-1:] + option.secondary_opts)
                own.fail(f"{names} is given {given.count(option)} times; give it once.")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(oarf.__version__, prog_name="oarf")
def main() -> None:
    """Learn short dispatching rules for a shop that is described in an ontology."""
    show_notes()
