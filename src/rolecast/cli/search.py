import sys
from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import Encoding, SkipDamaged


def run_command(
    input: Annotated[str, Argument(help="A corpus, a run, or - for standard input.")],
    lemma: Annotated[str | None, Option(help="The predicate's lemma, or one word of it.")] = None,
    sense: Annotated[str | None, Option(help="Its roleset or frame, such as give.01 or 'give.*'.")] = None,
    role: Annotated[str | None, Option(help="The role of one of its arguments.")] = None,
    relation: Annotated[str | None, Option(help="That argument's dependency relation, such as nsubj.")] = None,
    preposition: Annotated[str | None, Option(help="That argument's preposition or conjunction.")] = None,
    text: Annotated[str | None, Option(help="Words in that argument or, if none is named, in the sentence.")] = None,
    count: Annotated[bool, Option("--count", help="Print counts by lemma and sense instead of lines.")] = False,
    limit: Annotated[int | None, Option(min=1, help="Print at most this many lines.", show_default="all")] = None,
    json: Annotated[bool, Option("--json", help="Print a JSON object per line.")] = False,
    from_: Annotated[str | None, Option("--from", help="The corpus's format.", show_default="detected")] = None,
    encoding: Encoding = "utf-8",
    skip_damaged: SkipDamaged = False,
) -> None:
    """Print the predicates that satisfy all conditions. Case and accents are ignored; * and | are wildcards."""
    options = {name: value for name, value in locals().items() if name not in ("count", "json")}
    from msgspec.json import encode

    from rolecast.api.search import search
    from rolecast.publishing.concordance import format_concordance_line, format_count_lines, to_json_object
    from rolecast.utils.progress import log

    if count:
        counts = search(**options, count=True)
        rows = ({"lemma": key[0], "sense": key[1], "count": value} for key, value in counts.items())
        lines = (encode(row).decode() for row in rows) if json else iter(format_count_lines(counts))
    else:
        matches = search(**options)
        lines = (
            encode(to_json_object(match)).decode() if json else format_concordance_line(match) for match in matches
        )
    if (first_line := next(lines, None)) is None:
        log.info("No predicate matches.")
    else:
        sys.stdout.write(f"{first_line}\n")
        sys.stdout.writelines(f"{line}\n" for line in lines)
