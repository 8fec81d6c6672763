from typing import Annotated

from typer import Argument, Option, echo

from rolecast.cli.options import Encoding, SkipDamaged


def run_command(
    input: Annotated[str, Argument(help="A labeller's name, file or Hugging Face id, a run, or a corpus.")],
    json: Annotated[bool, Option("--json", help="Print a JSON object.")] = False,
    from_: Annotated[str | None, Option("--from", help="A corpus's format.", show_default="detected")] = None,
    encoding: Encoding = "utf-8",
    skip_damaged: SkipDamaged = False,
) -> None:
    """Describe a labeller, a run or a corpus: its language, size, training data, licences and accuracy."""
    import msgspec

    from rolecast.api.info import info

    description = info(input, from_=from_, encoding=encoding, skip_damaged=skip_damaged)
    echo(msgspec.json.format(msgspec.json.encode(description)).decode() if json else str(description))
