from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import Encoding, Inventory, SkipDamaged, Tokenized

_FORMATS = "jsonl, conll09, conllu, conllup, conll12, framenet, salsa, bio, xmi, brat, webanno or text"


def run_command(
    input: Annotated[str, Argument(help="A corpus, a directory of corpus files, a run, or - for standard input.")],
    output: Annotated[str, Argument(help="A file, - for standard output, or DIRECTORY/ for one file per document.")],
    from_: Annotated[str | None, Option("--from", help=f"{_FORMATS}.", show_default="detected")] = None,
    to: Annotated[
        str | None, Option(help="A corpus format, csv, tsv, parquet, or frames.", show_default="from the extension")
    ] = None,
    lang: Annotated[str | None, Option(help="Parse sentences that have no tree in this language.")] = None,
    arguments: Annotated[
        str | None, Option(help="What arguments must have: heads, spans or both.", show_default="by format")
    ] = None,
    min_confidence: Annotated[float | None, Option(help="Omit labels below this confidence, from 0 to 1.")] = None,
    validated: Annotated[bool, Option("--validated", help="For a run, write only validated labels.")] = False,
    reviewer: Annotated[str | None, Option(help="Apply only this reviewer's decisions.", show_default="all")] = None,
    split: Annotated[str | None, Option(help="Split by document into train, dev and test, such as 80/10/10.")] = None,
    statement: Annotated[
        str | None, Option(help="Where to write a data statement.", show_default="beside the output, for a run")
    ] = None,
    words: Annotated[str | None, Option(help="The corpus that has the words of a stand-off file.")] = None,
    frame_index: Annotated[
        str | None, Option(help="A FrameNet release, or its frameIndex.xml, to take frame ids from.")
    ] = None,
    inventory: Inventory = None,
    native_senses: Annotated[
        bool, Option("--native-senses", help="Name rolesets as --to frames does: manquer.01, not miss.01.")
    ] = False,
    tokenized: Tokenized = False,
    encoding: Encoding = "utf-8",
    skip_damaged: SkipDamaged = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a text that has other sentences.")] = False,
) -> None:
    """Write a corpus or a run's result in another format, and report what that format cannot represent."""
    keyword_arguments = dict(locals())
    from rolecast.api.convert import convert

    convert(**keyword_arguments)
