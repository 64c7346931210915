"""The `palate` command."""

import os
import pkgutil
import sys
from importlib import import_module

import typer

from palate.cli import commands
from palate.models.errors import ModelError
from palate.schemas.errors import InputError

app = typer.Typer(
    help="Learns how you rate films or books, and says what to watch next and what to skip.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def main(arguments: list[str] | None = None) -> None:
    # The terminal gets progress and one plain message, not Prefect's log.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    try:
        app(arguments)
    except (InputError, ModelError) as error:
        print(f"palate: {error}", file=sys.stderr)
        sys.exit(2)
