"""Formats an evaluation as text tables or as JSON."""

import msgspec

from rolecast.evaluation.scores import Evaluation, Interval, Score

_MAX_ROLE_ROWS = 25


def format_evaluation_json(evaluation: Evaluation, *, per_sentence: bool = False) -> str:
    """Return ``evaluation`` as indented JSON. ``per_sentence`` includes each sentence's counts."""
    fields = msgspec.structs.asdict(evaluation)
    if not per_sentence:
        del fields["per_sentence"]
    return msgspec.json.format(msgspec.json.encode({"format_version": 1, **fields})).decode()


def format_evaluation_text(evaluation: Evaluation) -> str:
    """Return ``evaluation`` as text tables for a terminal, with only the most frequent roles."""
    sentence_counts = (f"{count:,} {_format_name(name)}" for name, count in evaluation.sentences.items() if count)
    header = ["precision", "recall", "F1", "95% interval", "gold", "system"]
    score_rows = [[_format_name(name), *_format_score(score)] for name, score in evaluation.scores.items()]
    rate_rows = [
        [_format_name(name), _format_percentage(rate.value), _format_interval(rate.interval)]
        for name, rate in evaluation.rates.items()
    ]
    role_rows = [[role, *_format_score(score)] for role, score in evaluation.roles.items()]
    omitted_count = len(role_rows) - _MAX_ROLE_ROWS
    sections = [
        f"Sentences: {', '.join(sentence_counts)}",
        _format_table(["", *header], score_rows),
        _format_table(["", "%", "95% interval"], rate_rows),
        _format_table(["role", *header], role_rows[:_MAX_ROLE_ROWS]),
        f"--json lists the rarer roles too ({omitted_count})." if omitted_count > 0 else "",
        f"Signature: {evaluation.signature}",
    ]
    return "\n\n".join(filter(None, sections))


def _format_score(score: Score) -> list[str]:
    percentages = map(_format_percentage, (score.precision, score.recall, score.f1))
    return [*percentages, _format_interval(score.interval), f"{score.gold:,}", f"{score.system:,}"]


def _format_name(name: str) -> str:
    name = name.replace("_conll09", ", CoNLL-2009").replace("_mended_", "_corrected_")
    return name.replace("_", " ").replace("aer", "AER")


def _format_percentage(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def _format_interval(interval: Interval | None) -> str:
    return "{:.1f}-{:.1f}".format(*interval) if interval else ""


def _format_table(header: list[str], rows: list[list[str]]) -> str:
    names, *columns = zip(header, *rows, strict=True)
    padded = [[name.ljust(max(map(len, names))) for name in names]]
    padded += [[cell.rjust(max(map(len, column))) for cell in column] for column in columns if any(column[1:])]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True)) if rows else ""
