from typing import Annotated

from typer import Argument, Option, echo

from rolecast.alignment.settings import DEFAULT_MINUTES
from rolecast.cli import options
from rolecast.encoders import DEFAULT_ENCODER

Language = Annotated[
    str | None, Option(help="Tokenize raw text as this language.", rich_help_panel=options.INPUT_PANEL)
]


def run_command(
    source: Annotated[str, Argument(help="Text with one sentence per line, or a corpus.")],
    target: Annotated[str | None, Argument(help="Its translation, unless SOURCE has both sides.")] = None,
    *,
    output: Annotated[str, Option("--output", "-o", metavar="LINKS", help="The file to write.")],
    probabilities: Annotated[bool, Option("--probabilities", help="Write each link as 0-1:0.98.")] = False,
    model: Annotated[str | None, Option(help="Apply a saved statistical model instead of training one.")] = None,
    save_model: Annotated[str | None, Option(help="Save the statistical model to this file.")] = None,
    tokenized: options.Tokenized = False,
    source_lang: Language = None,
    target_lang: Language = None,
    from_: options.SourceFormat = None,
    target_format: options.TargetFormat = None,
    encoding: options.Encoding = "utf-8",
    skip_damaged: options.SkipDamaged = False,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    aligner: options.Aligner = "auto",
    bitext: options.Bitext = None,
    encoder: options.Encoder = DEFAULT_ENCODER,
    minutes: options.Minutes = DEFAULT_MINUTES,
    symmetrise: options.Symmetrise = "probable",
    device: options.Device = "auto",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Align the words of a text with those of its translation."""
    arguments = options.group_bitext_paths(locals())
    from rolecast.api.align import align

    result = align(**arguments)
    token_files = f", for the tokens in {' and '.join(map(str, result.tokens))}" if result.tokens else ""
    echo(f"Links of {result.pairs:,} pairs are in {output}{token_files}.", err=True)
