"""Writer for SALSA/TIGER XML. A sentence with no constituency tree is given a flat tree."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from rolecast.formats.losses import LABEL_CAPABILITIES, Capability
from rolecast.formats.streams import NO_SENSE, Sink
from rolecast.formats.xml import DECLARATION, copy_body, escape_text, format_attributes, open_body_buffer
from rolecast.model import Argument, Coverage, Proposition, Sentence

CAPABILITIES = LABEL_CAPABILITIES | {
    *(
        Capability.IDS,
        Capability.DOCUMENTS,
        Capability.WORDS,
        Capability.LEMMAS,
        Capability.TAGS,
        Capability.FINE_TAGS,
        Capability.FEATURES,
        Capability.COVERAGE,
    ),
    *(Capability.MULTIWORD_PREDICATES, Capability.PREDICATE_HEADS, Capability.LEXICAL_UNITS, Capability.SENSE_ONLY),
    *(Capability.SPANS, Capability.UNEXPRESSED),
}
NULL_KIND_BY_FLAG = {
    "Incorporated_by_LU": "INC",
    "Constructional_licensor": "CNI",
    "Definite_Interpretation": "DNI",
    "Indefinite_Interpretation": "INI",
}
"""The flags of SemEval-2010, in order of precedence."""
ATTRIBUTE_BY_COLUMN = {"lemmas": "lemma", "tags": "upos", "fine_tags": "pos", "features": "morph"}
"""The attribute of a terminal that stores each column of a ``Sentence``."""
SENSE_ONLY_FLAG = "Elements_unannotated"
PHRASES_KEY, FLAGS_KEY = "salsa.phrases", "salsa.flags"
_MIN_PHRASE_ID = 500  # TIGER's convention.

Phrases = list[tuple[str, list[tuple[str, int]]]]
"""Each phrase's category and its (label, node index) edges. The terminals have the lowest node indices."""


def collect_terminals(nodes: list[int], phrases: Phrases, sentence: Sentence) -> set[int]:
    """Return the indices of the words of ``sentence`` that ``nodes`` dominate in the tree ``phrases``."""
    word_count, visited, stack = len(sentence.words), set(nodes), list(nodes)
    while stack:
        if (node := stack.pop()) >= word_count:
            children = {child for _, child in phrases[node - word_count][1]} - visited
            visited |= children
            stack += children
    return {node for node in visited if node < word_count}


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink``, after a header that declares their frames and frame elements."""
    roles_by_frame: dict[str, dict[str, None]] = {}
    with open_body_buffer() as body:
        for sentence in sentences:
            for proposition in sentence.propositions:
                roles = dict.fromkeys(argument.role for argument in proposition.arguments)
                roles_by_frame.setdefault(proposition.sense or NO_SENSE, {}).update(roles)
            body.write(_format_sentence(sentence, sink.losses))
        sink.stream.write(f'{DECLARATION}<corpus corpusname="rolecast" target="">\n<head>\n')
        sink.stream.write('<frames xmlns="http://www.clt-st.de/framenet/frame-database">\n')
        for frame, roles in roles_by_frame.items():
            elements = "".join(f'<element name="{escape_text(role, Counter())}" optional="true"/>' for role in roles)
            sink.stream.write(f' <frame name="{escape_text(frame, Counter())}">{elements}</frame>\n')
        sink.stream.write("</frames>\n</head>\n<body>\n")
        copy_body(body, sink.stream)
    sink.stream.write("</body>\n</corpus>\n")


def _load_phrases(sentence: Sentence) -> Phrases:
    """Return the tree that ``sentence`` was read with if its node indices are still valid, or else a flat tree."""
    word_count = len(sentence.words)
    try:
        phrases = msgspec.json.decode(sentence.attributes.get(PHRASES_KEY, "[]"), type=Phrases)
    except msgspec.DecodeError:
        phrases = []
    if phrases and all(0 <= node < word_count + len(phrases) for _, edges in phrases for _, node in edges):
        return phrases
    return [("VROOT", [("--", word_index) for word_index in range(word_count)])]


def _format_flags(label: Argument | Proposition, added_flags: list[str], losses: Counter[str]) -> str:
    flags = filter(None, [*added_flags, *label.attributes.get(FLAGS_KEY, "").split("|")])
    return "".join(f'<flag name="{escape_text(flag, losses)}"/>' for flag in flags)


def _format_graph(sentence: Sentence, phrases: Phrases, node_ids: list[str], losses: Counter[str]) -> list[str]:
    word_count = len(sentence.words)
    children = {node for _, edges in phrases for _, node in edges}
    root = next((node for node in reversed(range(word_count, len(node_ids))) if node not in children), word_count)
    lines = [f' <graph root="{node_ids[root]}">', "  <terminals>"]
    columns = {name: cells for column, name in ATTRIBUTE_BY_COLUMN.items() if (cells := getattr(sentence, column))}
    for word_index, form in enumerate(sentence.words):
        attributes = {"word": form, "pos": "--"} | {name: cells[word_index] for name, cells in columns.items()}
        lines.append(f'   <t id="{node_ids[word_index]}"{format_attributes(attributes, losses)}/>')
    lines += ["  </terminals>", "  <nonterminals>"]
    for node, (category, edges) in enumerate(phrases, word_count):
        edge_elements = "".join(
            f'<edge label="{escape_text(label, losses)}" idref="{node_ids[child]}"/>' for label, child in edges
        )
        lines.append(f'   <nt id="{node_ids[node]}" cat="{escape_text(category, losses)}">{edge_elements}</nt>')
    return [*lines, "  </nonterminals>", " </graph>"]


def _format_sentence(sentence: Sentence, losses: Counter[str]) -> str:
    sentence_id, word_count, phrases = escape_text(sentence.id, losses), len(sentence.words), _load_phrases(sentence)
    first_phrase_id = max(_MIN_PHRASE_ID, word_count + 1)
    id_suffixes = (*range(1, word_count + 1), *range(first_phrase_id, first_phrase_id + len(phrases)))
    node_ids = [f"{sentence_id}_{suffix}" for suffix in id_suffixes]
    phrase_by_terminals = {
        frozenset(collect_terminals([node], phrases, sentence)): node for node in range(word_count, len(node_ids))
    }

    def format_references(label: Argument | Proposition) -> str:
        tokens = label.tokens
        phrase = phrase_by_terminals.get(frozenset(tokens)) if len(tokens) > 1 else None
        return "".join(f'<fenode idref="{node_ids[node]}"/>' for node in (tokens if phrase is None else [phrase]))

    lines = [f'<s id="{sentence_id}">', *_format_graph(sentence, phrases, node_ids, losses)]
    default_coverage = Coverage.FULL if sentence.propositions else Coverage.NONE
    coverage = None if sentence.coverage == default_coverage else sentence.coverage
    global_elements = "".join(
        f'<global type="{key}" param="{escape_text(value, losses)}"/>'
        for key, value in (("DOCUMENT", sentence.document), ("COVERAGE", coverage))
        if value
    )
    lines += [" <sem>", f"  <globals>{global_elements}</globals>", "  <frames>"]
    for frame_number, proposition in enumerate(sentence.propositions, 1):
        frame_id = f"{sentence_id}_f{frame_number}"
        lemma = format_attributes({"lemma": proposition.lexical_unit}, losses)
        head = "" if proposition.head is None else f' head="{node_ids[proposition.head]}"'
        lines.append(f'   <frame name="{escape_text(proposition.sense or NO_SENSE, losses)}" id="{frame_id}">')
        flags = _format_flags(proposition, [] if proposition.arguments_annotated else [SENSE_ONLY_FLAG], losses)
        lines.append(f"    <target{lemma}{head}>{format_references(proposition)}</target>{flags}")
        for element_number, argument in enumerate(proposition.arguments, 1):
            null_flags = [flag for flag, null_kind in NULL_KIND_BY_FLAG.items() if null_kind == argument.null_kind]
            content = format_references(argument) + _format_flags(argument, null_flags, losses)
            role = escape_text(argument.role, losses)
            lines.append(f'    <fe name="{role}" id="{frame_id}_e{element_number}">{content}</fe>')
        lines.append("   </frame>")
    return "\n".join([*lines, "  </frames>", " </sem>", "</s>\n"])
