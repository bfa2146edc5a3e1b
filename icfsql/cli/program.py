"""How every command is found, run, interrupted and reported."""

import difflib
import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from icfsql.cli.output import complain
from icfsql.cli.signals import interruptible
from icfsql.errors import IcfError

INTERRUPTED = 130


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption as error:
            if not re.fullmatch(r"-[\d.]", error.option_name):
                raise
            ctx.ignore_unknown_options = True  # a negative rating or id is no option
            return super().parse_args(ctx, args)


def command(function: Callable[..., None]) -> click.Command:
    return click.command(function.__name__.replace("_", "-"), cls=Command)(function)


class Program(click.Group):
    """Imports only the command that is asked for, and turns every failure into one line."""

    def __init__(self, *args: Any, sections: Mapping[str, Mapping[str, str]], **named: Any) -> None:
        super().__init__(*args, **{**named, "context_settings": {"help_option_names": ["-h", "--help"]}})
        self._sections = sections
        self._modules = {name: module for section in sections.values() for name, module in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._imported(cmd_name) if cmd_name in self._modules else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        # Click would look for near names only among commands that are imported already.
        if not (args[0] in self._modules or ctx.resilient_parsing):
            near = difflib.get_close_matches(args[0], self._modules, n=1)
            ctx.fail(f"there is no command {args[0]!r}" + "".join(f": did you mean {it}?" for it in near))
        return super().resolve_command(ctx, args)

    def _imported(self, name: str) -> click.Command:
        module = importlib.import_module(f"icfsql.cli.{self._modules[name]}")
        found: click.Command = getattr(module, name.replace("-", "_"))
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self._modules))
        for heading, names in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), self._imported(name).get_short_help_str(100)) for name in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _plain_warnings(), interruptible():
                result = super().invoke(ctx)
                sys.stdout.flush()  # so that a closed pipe shows here, where click keeps it quiet
                return result
        except KeyboardInterrupt:
            raise click.Abort from None

    def main(self, *args: Any, **named: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            sys.exit(super().main(*args, **{**named, "standalone_mode": False}) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            sys.exit(0)
        except click.Abort:
            complain("interrupted", "what was not finished has been undone")
            sys.exit(INTERRUPTED)
        except Exception as error:
            if os.environ.get("ICFSQL_TRACEBACK"):
                raise
            complain("error", _one_line(error))
            sys.exit(error.exit_code if isinstance(error, click.ClickException) else 1)


def _one_line(error: Exception) -> str:
    if isinstance(error, click.ClickException):
        message = " ".join(error.format_message().split())
        context = getattr(error, "ctx", None)
        return f"{message.removesuffix('.')} (see {context.command_path} --help)" if context else message
    if isinstance(error, IcfError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    first_line = str(error).partition("\n")[0]
    return f"unexpected {type(error).__name__}: {first_line} (ICFSQL_TRACEBACK=1 shows where)"


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain("warning", str(message))
        yield
