from typing import Annotated

from typer import Argument, Exit, Option, echo

from rolecast.cli import options

Language = Annotated[str | None, Option(help="Required to check the language, and the links of raw text.")]


def run_command(
    source: Annotated[str, Argument(help="A corpus, or text.")],
    target: Annotated[str | None, Argument(help="Its translation.")] = None,
    links: options.Links = None,
    source_lang: Language = None,
    target_lang: Language = None,
    inventory: options.Inventory = None,
    tokenized: options.Tokenized = False,
    one_based: options.OneBased = False,
    from_: options.SourceFormat = None,
    target_format: options.TargetFormat = None,
    encoding: options.Encoding = "utf-8",
    skip_damaged: options.SkipDamaged = False,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    skip_language_check: options.SkipLanguageCheck = False,
) -> None:
    """Validate a source, its translation and their word links before a long run."""
    arguments = dict(locals())
    from rolecast.api.check import check

    counts, problems = check(**arguments)
    echo("\n".join([*counts, *(problems or ["No problems found."])]))
    raise Exit(bool(problems))
