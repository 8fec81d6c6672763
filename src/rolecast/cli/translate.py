from typing import Annotated

from typer import Argument, Option

from rolecast.cli import options
from rolecast.translation.settings import DEFAULT_BEAM, DEFAULT_MODEL


def run_command(
    source: Annotated[str, Argument(help="A corpus, text with one sentence per line, or - for standard input.")],
    *,
    source_lang: Annotated[str, Option(help="A language code, such as en.")],
    target_lang: Annotated[str, Option(help="A language code, such as ro, or a model's own, such as zho_Hant.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="TEXT", help="The file to write, or - for standard output.")
    ],
    model: Annotated[
        str | None, Option(metavar="NAME", help="A Hugging Face name or a directory.", show_default=DEFAULT_MODEL)
    ] = None,
    prompt: Annotated[str | None, Option(help="A prefix for each sentence.", show_default="the model's own")] = None,
    beam: Annotated[int, Option(min=1, help="The beam size. 1 is greedy, and fastest.")] = DEFAULT_BEAM,
    from_: options.SourceFormat = None,
    encoding: options.Encoding = "utf-8",
    skip_damaged: options.SkipDamaged = False,
    skip_language_check: options.SkipLanguageCheck = False,
    device: options.Device = "auto",
    workers: options.Workers = None,
) -> None:
    """Machine-translate a corpus, one line per sentence."""
    arguments = dict(locals())
    from rolecast.api.translate import translate

    translate(**arguments)
