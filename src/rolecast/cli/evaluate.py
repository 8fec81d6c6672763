from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import Encoding, SkipDamaged

Format = Annotated[str | None, Option(help="A corpus format, or links.", show_default="detected")]


def run_command(
    gold: Annotated[Path, Argument(help="An annotated corpus, a reviewed run, or gold links.")],
    system: Annotated[
        Path | None,
        Argument(help="A corpus in any format, a run, or links.", show_default="GOLD's own, if it is a run"),
    ] = None,
    reviewer: Annotated[str | None, Option(help="Use only this reviewer's decisions as gold.")] = None,
    json: Annotated[bool, Option("--json", help="Print JSON, with unrounded scores.")] = False,
    per_sentence: Annotated[bool, Option("--per-sentence", help="Print JSON, with each sentence's counts.")] = False,
    gold_format: Format = None,
    system_format: Format = None,
    gold_base: Annotated[
        int | None, Option(min=0, max=1, help="The first token's index in gold links.", show_default="detected")
    ] = None,
    encoding: Encoding = "utf-8",
    skip_damaged: SkipDamaged = False,
) -> None:
    """Score labels or word links against a gold standard."""
    from rolecast.api.evaluate import evaluate
    from rolecast.evaluation.tables import format_evaluation_json, format_evaluation_text

    evaluation = evaluate(
        gold,
        system,
        reviewer=reviewer,
        gold_format=gold_format,
        system_format=system_format,
        gold_base=gold_base,
        encoding=encoding,
        skip_damaged=skip_damaged,
    )
    print(
        format_evaluation_json(evaluation, per_sentence=per_sentence)
        if json or per_sentence
        else format_evaluation_text(evaluation)
    )
