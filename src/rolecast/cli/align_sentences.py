from typing import Annotated

from typer import Argument, Option, echo

from rolecast.alignment.settings import AlignerName
from rolecast.cli import options
from rolecast.encoders import DEFAULT_ENCODER


def run_command(
    source: Annotated[str, Argument(help="Plain text, .docx, HTML or subtitles, or a directory of such files.")],
    target: Annotated[str, Argument(help="Its translation. The files of two directories are paired by name.")],
    *,
    source_lang: Annotated[str, Option(help="A language code, such as en.")],
    target_lang: Annotated[str, Option(help="A language code, such as fr.")],
    output: Annotated[str, Option("--output", "-o", metavar="PAIRS.tsv", help="The sentence pairs to write.")],
    indices: Annotated[
        str | None, Option(metavar="FILE", help="Also write each link's sentence indices, counted from 0.")
    ] = None,
    segmented: options.Segmented = False,
    encoding: options.Encoding = "utf-8",
    aligner: Annotated[
        AlignerName, Option(help="statistical needs no encoder.", rich_help_panel=options.ALIGNMENT_PANEL)
    ] = "auto",
    encoder: options.Encoder = DEFAULT_ENCODER,
    device: options.Device = "auto",
    workers: options.Workers = None,
) -> None:
    """Split documents and their translations into sentences, and pair the sentences."""
    arguments = dict(locals())
    from rolecast.api.align_sentences import align_sentences

    result = align_sentences(**arguments)
    echo(
        f"Wrote {output}. Pairs: {result.pairs:,}, of which merged: {result.merged:,}. Unmatched sentences: "
        f"{result.unmatched_source:,} in the source, {result.unmatched_target:,} in the translation.",
        err=True,
    )
