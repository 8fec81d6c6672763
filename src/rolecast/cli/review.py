from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import Inventory, Workers


def run_command(
    run: Annotated[Path, Argument(help="The directory that `transfer` wrote.")],
    import_: Annotated[
        Path | None,
        Option("--import", metavar="FILE", help="Record the edits in an export of the run, and open no page."),
    ] = None,
    accept: Annotated[bool, Option("--accept", help="With --import, accept the file's sentences whole.")] = False,
    allow_invalid: Annotated[
        bool, Option("--allow-invalid", help="With --import, also record edits that are invalid annotation.")
    ] = False,
    port: Annotated[int | None, Option(min=0, max=65535, show_default="8765, or any free port")] = None,
    no_open: Annotated[bool, Option("--no-open", help="Print the URL without opening a browser.")] = False,
    reviewer: Annotated[
        str | None, Option(help="The name stored with your decisions.", show_default="your login")
    ] = None,
    inventory: Inventory = None,
    host: Annotated[str, Option(help="The address to bind.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="ROLECAST_TOKEN", help="The access token.", show_default="generated")
    ] = None,
    workers: Workers = None,
) -> None:
    """Validate and correct a run's labels in the browser, or import corrections."""
    from rolecast.api.review import review

    review(
        run,
        import_=import_,
        accept=accept,
        allow_invalid=allow_invalid,
        port=port,
        no_open=no_open,
        reviewer=reviewer,
        inventory=inventory,
        host=host,
        token=token,
        workers=workers,
    )
