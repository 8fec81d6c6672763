"""The command line: one module per command, each a thin wrapper around the public function of the same name.

A module's ``run_command`` declares the options, and its docstring is the command's help text. It imports the public
function only when it is called, which keeps ``--help`` fast.
"""

import logging
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from rolecast import __version__
from rolecast.cli.options import BitextCommand
from rolecast.errors import RolecastError

COMMANDS = (
    "demo",
    "transfer",
    "review",
    "retrain",
    "label",
    "train",
    "align",
    "align_sentences",
    "translate",
    "evaluate",
    "convert",
    "search",
    "info",
    "check",
    "fetch",
)

app = typer.Typer(
    help="Project PropBank and FrameNet annotation across parallel text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(requested: bool) -> None:
    if requested:
        typer.echo(f"rolecast {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    pass


for _name in COMMANDS:
    app.command(_name.replace("_", "-"), cls=BitextCommand)(import_module(f"rolecast.cli.{_name}").run_command)


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from rolecast.utils.progress import get_console

        if record.levelno >= logging.WARNING:
            get_console().print(f"Warning: {record.getMessage()}", style="yellow")
        else:
            get_console().print(record.getMessage())


def main() -> None:
    """Run the command in ``sys.argv``. User and operating system errors are printed without a traceback."""
    log = logging.getLogger("rolecast")
    log.handlers, log.propagate = [_ConsoleHandler()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, TextIOWrapper):  # UTF-8 like every output file, regardless of the locale's encoding.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="rolecast")
    except RolecastError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
