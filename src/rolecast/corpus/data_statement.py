"""The data statement of an exported corpus: its contents, its provenance and the fraction validated in review."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from rolecast.model import Argument, CorpusInfo, Coverage, Proposition, Sentence

_NO_METHOD = "as in the input"


@dataclass
class ExportStatistics:
    """The counts of an export, accumulated while it is written."""

    sentence_counts: Counter[str] = field(default_factory=Counter)
    """Keyed by file name."""
    coverage_counts: Counter[Coverage] = field(default_factory=Counter)
    method_counts: Counter[str] = field(default_factory=Counter)
    """The number of labels, keyed by the method in their provenance."""
    senses: set[str] = field(default_factory=set)
    word_count: int = 0
    predicate_count: int = 0
    argument_count: int = 0

    def count_sentences(self, sentences: Iterable[Sentence], file_name: str) -> Iterator[Sentence]:
        """Yield ``sentences`` unchanged, counting them as the contents of ``file_name``."""
        self.sentence_counts[file_name] = 0
        for sentence in sentences:
            self.sentence_counts[file_name] += 1
            self.coverage_counts[sentence.coverage] += 1
            self.word_count += len(sentence.words)
            labels: list[Argument | Proposition] = []
            for proposition in sentence.propositions:
                labels += proposition.arguments
                self.argument_count += len(proposition.arguments)
                if proposition.predicate:
                    labels.append(proposition)
                    self.predicate_count += 1
                if proposition.sense:
                    self.senses.add(proposition.sense)
            self.method_counts.update([label.provenance.method if label.provenance else _NO_METHOD for label in labels])
            yield sentence


def render_data_statement(
    statistics: ExportStatistics,
    info: CorpusInfo,
    sources: Iterable[str],
    settings: Mapping[str, str],
    losses: Counter[str],
) -> str:
    """Render the data statement to publish with a corpus.

    Args:
        statistics: The counts of the export.
        info: The corpus's language and inventory.
        sources: A line of Markdown per input file.
        settings: The settings that produced the corpus, keyed by display name.
        losses: The counts of annotations that the output format cannot represent, keyed by description.

    Returns:
        A Markdown document.
    """
    label_count, validated_count = statistics.method_counts.total(), statistics.method_counts["review"]
    validated_fraction = validated_count / max(label_count, 1)
    group_count, rule_count = statistics.method_counts["group"], statistics.method_counts["rule"]
    sections = {
        "Corpus": [
            f"Language: {info.language or 'not recorded'}",
            f"Inventory: {format_inventory(info.inventory, info.inventory_version)}",
            *(
                f"{format_code_span(file_name)}: {count:,} sentences"
                for file_name, count in statistics.sentence_counts.items()
            ),
            "Sentences annotated fully: {:,}; partly: {:,}; not at all: {:,}".format(
                *(statistics.coverage_counts[level] for level in (Coverage.FULL, Coverage.PARTIAL, Coverage.NONE))
            ),
            f"Labels: {statistics.predicate_count:,} predicates and {statistics.argument_count:,} arguments",
        ],
        "Sources": [*sources, "Each source keeps its own licence and credit."],
        "Method": [f"{name}: {format_code_span(value)}" for name, value in settings.items()],
        "Validation": [
            f"Validated in review: {validated_count:,} of {label_count:,} labels ({validated_fraction:.1%})",
            *[f"Decided with their lexicon entry, and not checked one by one: {group_count:,}"] * bool(group_count),
            *[f"Changed by rules from review, and not checked one by one: {rule_count:,}"] * bool(rule_count),
            *(
                f"Labels by {format_code_span(method)}: {count:,}"
                for method, count in statistics.method_counts.most_common()
            ),
            "Labels that Rolecast produced and nobody reviewed are model-labelled.",
        ],
        "Information lost in this format": [f"{description}: {count:,}" for description, count in losses.most_common()],
    }
    body = (
        f"\n## {title}\n\n" + "".join(f"- {line}\n" for line in lines) for title, lines in sections.items() if lines
    )
    return "# Data statement\n" + "".join(body)


def format_inventory(name: str | None, version: str | None) -> str:
    """Return the inventory ``name`` and its ``version`` for display: ``PropBank, version 3.1``."""
    if name is None:
        return "none"
    title = {"propbank": "PropBank", "framenet": "FrameNet"}.get(name, name)
    return f"{title}, {'version ' * (version or '0')[0].isdigit()}{version or 'not recorded'}"


def format_code_span(text: str) -> str:
    """Return the user-supplied ``text`` as a Markdown code span, so that it is not interpreted as markup."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"
