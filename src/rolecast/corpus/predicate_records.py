"""A flat description of a predicate and its arguments, which queries, search results and frame files share."""

from functools import lru_cache

from rolecast.model import Argument, Proposition, Record, Sentence, Span, get_confidence, normalize_role
from rolecast.model.lexical_entries import find_dependents, get_lexical_entry
from rolecast.syntax.heads import find_argument_spans, find_content_head, find_span_head

_MARKER_RELATIONS = ("case", "mark")

Pattern = tuple[tuple[str, str, str], ...]
"""A valency pattern: the role, relation and preposition of each participant, sorted."""


class ArgumentRecord(Record, frozen=True, array_like=True):
    """An argument. ``relation`` and ``preposition`` are empty if it has none, or if the sentence has no syntax."""

    role: str
    characters: tuple[Span, ...] = ()
    """The offsets of its phrase in the sentence's text. Empty for an unexpressed argument."""
    relation: str = ""
    """The dependency relation of its head, if that depends on the predicate."""
    preposition: str = ""
    """The lemma of its adposition or subordinating conjunction."""
    tag: str = ""
    """The universal part of speech of its head."""


class PredicateRecord(Record, frozen=True, array_like=True):
    """A predicate with its lexicon entry's ``lemma``, and its character offsets in the sentence's text."""

    lemma: str
    sense: str | None
    characters: tuple[Span, ...]
    arguments: tuple[ArgumentRecord, ...]
    confidence: float


def describe_predicate(sentence: Sentence, proposition: Proposition, lemma: str | None = None) -> PredicateRecord:
    """Return the record of ``proposition`` in ``sentence``. ``lemma`` defaults to that of ``get_lexical_entry``."""
    arguments = []
    for argument in proposition.arguments:
        if argument.head is not None and not argument.spans:
            characters = sentence.get_character_spans(find_argument_spans(sentence, argument.head, proposition))
        else:
            characters = sentence.get_label_character_spans(argument)
        arguments.append(ArgumentRecord(argument.role, characters, *get_realization(sentence, proposition, argument)))
    return PredicateRecord(
        get_lexical_entry(sentence, proposition).lemma if lemma is None else lemma,
        proposition.sense,
        sentence.get_label_character_spans(proposition),
        tuple(arguments),
        get_confidence(proposition),
    )


def get_realization(sentence: Sentence, proposition: Proposition, argument: Argument) -> tuple[str, str, str]:
    """Return the relation, the preposition and the head's tag of ``argument`` of ``proposition`` in ``sentence``.

    An argument that depends on another word, such as the antecedent of a relative clause, has no relation to this
    predicate, and only a preposition that is inside its spans.
    """
    if argument.head is None and not argument.spans:
        return "", "", ""
    heads, relations = sentence.heads, sentence.relations
    anchor = proposition.anchor
    if argument.head is None:
        head = find_span_head(sentence, argument.spans)
    else:
        head = find_content_head(sentence, argument.head, anchor)
    tag = sentence.get_tag(head)
    if not (heads and relations):
        first_token = argument.tokens[0]
        return "", _get_marker_lemma(sentence, first_token) if sentence.get_tag(first_token) == "ADP" else "", tag
    is_dependent = anchor is None or heads[head] == anchor
    if anchor is not None and not is_dependent and relations[anchor].startswith(("cop", "aux")):
        is_dependent = heads[head] == heads[anchor]
    relation = relations[head] if is_dependent else ""
    dependents = find_dependents(sentence, head)
    if tag == "ADP" and dependents:  # A treebank in which prepositions head their phrases.
        return relation, _get_marker_lemma(sentence, head) if is_dependent else "", tag
    for marker in dependents:
        if relations[marker] in _MARKER_RELATIONS:
            if not (is_dependent or marker in argument.tokens):
                break
            last = marker
            while last + 1 < len(heads) and relations[last + 1] == "fixed":
                last += 1
            if last > marker and sentence.get_tag(last) not in ("ADP", "SCONJ", "DET", ""):  # An adverb: *de plus*.
                continue
            return relation, " ".join([*sentence.words[marker:last], _get_marker_lemma(sentence, last)]).lower(), tag
    return relation, "", tag


def is_participant(argument: Argument) -> bool:
    """Return whether ``argument`` is expressed, and is not a modifier, a reference or a continuation."""
    return bool(_get_participant_role(argument.role)) and argument.expressed


def get_pattern(sentence: Sentence, proposition: Proposition) -> Pattern:
    """Return the valency pattern of ``proposition`` in ``sentence``. PropBank roles are in their long form."""
    slots = []
    for argument in proposition.arguments:
        if (role := _get_participant_role(argument.role)) and argument.expressed:
            relation, preposition, _ = get_realization(sentence, proposition, argument)
            slots.append((role, relation, preposition))
    return tuple(sorted(slots))


def format_slot(relation: str, preposition: str) -> str:
    """Return a ``relation`` with its ``preposition``, such as ``obl(à)``."""
    return f"{relation}({preposition})" if preposition else relation


def format_pattern(pattern: Pattern) -> str:
    """Return ``pattern`` as text, such as ``ARG0=nsubj ARG2=obl(à)``."""
    return " ".join(f"{role}={format_slot(*slot)}" if any(slot) else role for role, *slot in pattern)


@lru_cache(4096)
def _get_participant_role(role: str) -> str:
    """Return the long form of a participant's ``role``, or ``""`` for any other role."""
    return "" if (role := normalize_role(role)).startswith(("ARGM", "R-", "C-")) else role


def _get_marker_lemma(sentence: Sentence, token: int) -> str:
    """A lemmatizer may give an invariant marker the lemma of a homograph, such as *entrer* for *entre*."""
    word = sentence.words[token]
    is_invariant = sentence.analyzer and word.isalpha() and sentence.features and sentence.features[token] in ("", "_")
    return (word if is_invariant or not sentence.lemmas else sentence.lemmas[token]).lower()
