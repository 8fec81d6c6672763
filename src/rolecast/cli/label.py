from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import (
    Device,
    Documents,
    Encoding,
    Scheduler,
    SkipDamaged,
    SkipLanguageCheck,
    Tokenized,
    Workers,
)
from rolecast.model.options import Given, LabellingMethod, Predicates


def run_command(
    *,
    input: Annotated[str, Argument(help="Text with one sentence per line, a corpus, or - for standard input.")] = "-",
    model: Annotated[str, Option(help="en, a labeller file, a hub id, or a run.")],
    output: Annotated[
        str | None, Option("--output", "-o", help="A corpus, a table, or -.", show_default="print labels in brackets")
    ] = None,
    lang: Annotated[
        str | None, Option(help="The text's language.", show_default="the input's or the labeller's")
    ] = None,
    method: Annotated[LabellingMethod, Option(help="global applies a run's global models.")] = "best",
    given: Annotated[
        Given | None,
        Option(help="Keep the input's predicates and senses, or its predicate and argument positions."),
    ] = None,
    predicates: Annotated[Predicates, Option(help="Lexical verbs only, or all predicates.")] = "all",
    min_confidence: Annotated[float, Option(min=0, max=1, help="Keep only labels at least this confident.")] = 0.0,
    from_: Annotated[str | None, Option("--from", help="The input's format.", show_default="detected")] = None,
    to: Annotated[str | None, Option(help="The format to write.", show_default="from the extension")] = None,
    documents: Documents = False,
    tokenized: Tokenized = False,
    encoding: Encoding = "utf-8",
    skip_damaged: SkipDamaged = False,
    skip_language_check: SkipLanguageCheck = False,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Label the predicates, senses and roles of a text."""
    from rolecast.api.label import label

    label(
        input,
        model=model,
        output=output,
        lang=lang,
        min_confidence=min_confidence,
        method=method,
        given=given,
        predicates=predicates,
        from_=from_,
        to=to,
        documents=documents,
        tokenized=tokenized,
        encoding=encoding,
        skip_damaged=skip_damaged,
        skip_language_check=skip_language_check,
        device=device,
        workers=workers,
        scheduler=scheduler,
    )
