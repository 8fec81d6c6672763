"""Remapping the token indices of decisions after a sentence was retokenized or reworded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise

from msgspec.structs import replace

from rolecast.annotations.descriptions import get_label_text
from rolecast.annotations.sentence_review import UNPLACED, Decision, Decisions, Label, ReviewStatus
from rolecast.model import Sentence, Span, build_spans, to_lookup_form
from rolecast.syntax import find_span_head

TokenMap = list[range]
"""The new token indices for each old token. Every token of a rewritten phrase maps to the whole new phrase."""
_MIN_WORD_SIMILARITY = 0.7


def build_token_map(old: Sentence, new: Sentence) -> TokenMap:
    """Return the token map from ``old`` to ``new``: by character offsets if the text is equal, or else by a diff."""
    if old.text == new.text and old.words != new.words:
        return [
            range(*new.get_token_span(Span(*offsets)) or (0, 0)) for offsets in zip(old.starts, old.ends, strict=True)
        ]
    old_words, new_words = (list(map(to_lookup_form, sentence.words)) for sentence in (old, new))
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    matches = {
        old_start + offset: new_start + offset
        for old_start, new_start, size in matcher.get_matching_blocks()
        for offset in range(size)
    }
    _match_moved_words(old_words, new_words, matches)
    ranges, matched_tokens = {old: range(new, new + 1) for old, new in matches.items()}, set(matches.values())
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if old_tokens := [token for token in range(old_start, old_end) if token not in matches]:
            free_spans = build_spans(set(range(new_start, new_end)) - matched_tokens)
            start, end = max(free_spans, key=lambda span: span.end - span.start, default=(new_start, new_start))
            replaced_words = [old_words[token] for token in old_tokens]
            ranges.update(zip(old_tokens, _map_replaced_words(replaced_words, new_words, start, end), strict=True))
    return [ranges[token] for token in range(len(old_words))]


def _match_moved_words(old_words: list[str], new_words: list[str], matches: dict[int, int]) -> None:
    """Add to ``matches`` the phrases that changed position. A single word counts only if it is unique on both sides."""
    while True:
        matched_tokens = set(matches.values())
        old_rest = [("old", token) if token in matches else word for token, word in enumerate(old_words)]
        new_rest = [("new", token) if token in matched_tokens else word for token, word in enumerate(new_words)]
        old_start, new_start, size = SequenceMatcher(None, old_rest, new_rest, autojunk=False).find_longest_match()
        if size < 2:
            break
        matches.update((old_start + offset, new_start + offset) for offset in range(size))
    old_counts, new_counts = Counter(old_words), Counter(new_words)
    for token, word in enumerate(old_words):
        if token not in matches and old_counts[word] == new_counts[word] == 1:
            matches[token] = new_words.index(word)


def _map_replaced_words(old_words: Sequence[str], new_words: list[str], start: int, end: int) -> Iterator[range]:
    """Map ``old_words`` to ``new_words[start:end]``: each to a similar word, or else to the range between matches."""
    unmatched_count = 0
    for word in old_words:
        if similar_words := get_close_matches(word, new_words[start:end], 1, _MIN_WORD_SIMILARITY):
            token = new_words.index(similar_words[0], start)
            yield from [range(start, token)] * unmatched_count
            yield range(token, token + 1)
            start, unmatched_count = token + 1, 0
        else:
            unmatched_count += 1
    yield from [range(start, end)] * unmatched_count


def is_mapping_ambiguous(mapping: TokenMap, tokens: Sequence[int]) -> bool:
    """Return whether ``tokens`` cover only part of a rewritten phrase, so that ``mapping`` cannot locate them."""
    phrases = {mapping[token] for token in tokens if len(mapping[token]) > 1}
    return bool(phrases) and any(new_range in phrases for token, new_range in enumerate(mapping) if token not in tokens)


def remap_label(label: Label, mapping: TokenMap, new: Sentence) -> Label | None:
    """Return ``label`` moved by ``mapping`` to the tokens of ``new``, or None if its tokens are gone or ambiguous.

    Words that were inserted inside a span join it. Words that were moved there from outside it do not.
    """
    if is_mapping_ambiguous(mapping, label.tokens):
        return None
    tokens, mapped_tokens = set[int](), set[int]().union(*mapping)
    for span in label.spans:
        segment = sorted({new_token for token in range(*span) for new_token in mapping[token]})
        gaps = (range(left + 1, right) for left, right in pairwise(segment))
        tokens.update(segment, *filter(mapped_tokens.isdisjoint, gaps))
    head = None if label.head is None else _select_head(mapping[label.head] or sorted(tokens), new)
    remapped = replace(label, spans=build_spans(tokens), head=head)
    return remapped if bool(remapped.tokens) == bool(label.tokens) else None


def remap_predicate(label: Label, mapping: TokenMap, new: Sentence) -> Label | None:
    """Like :func:`remap_label`, for a predicate in the reworded sentence ``new``. It never gains tokens."""
    anchors = {proposition.anchor for proposition in new.propositions}

    def select_token(token: int) -> int | None:
        new_range = mapping[token]
        if len(verbs := [candidate for candidate in new_range if new.get_tag(candidate) == "VERB"]) == 1:
            return verbs[0]
        if not is_mapping_ambiguous(mapping, label.tokens):
            return _select_head(new_range, new)
        predicates = anchors.intersection(new_range)
        return predicates.pop() if len(predicates) == 1 else None

    if label.head is None or (head := select_token(label.head)) is None:
        return None if label.tokens else label
    tokens = (new_token for token in label.tokens if (new_token := select_token(token)) is not None)
    return replace(label, spans=build_spans(tokens), head=head)


def _select_head(tokens: Sequence[int], sentence: Sentence) -> int | None:
    """Without a tree, use the longest token: if "l'idée" was split, that is the noun."""
    if len(tokens) > 1 and sentence.heads:
        return find_span_head(sentence, build_spans(tokens))
    return max(tokens, key=lambda token: len(sentence.words[token]), default=None)


def remap_decisions(decisions: Decisions, old: Sentence, new: Sentence, *, keep_unplaced: bool = False) -> Decisions:
    """Return ``decisions`` moved from the tokens of ``old`` to those of ``new``.

    One that cannot be mapped is omitted. With ``keep_unplaced`` it is unresolved instead, unless it is a rejection.
    """
    if old.words == new.words:
        return decisions
    mapping, is_reworded = build_token_map(old, new), old.text != new.text

    def remap_siblings(siblings: Decisions, parent: tuple[Label, Label] | None) -> Decisions:
        remap = remap_predicate if parent is None and is_reworded else remap_label
        placed, remapped = [parent] if parent else [], []
        for decision in siblings:
            label = remap(decision.label, mapping, new)
            if label and is_reworded and decision.is_active:
                label = None if _has_new_overlap(decision.label, label, placed) else label
                placed += [(decision.label, label)] if label else []
            arguments = remap_siblings(decision.arguments, (decision.label, label or Label()))
            moved = replace(decision, proposed=decision.proposed and remap(decision.proposed, mapping, new))
            if label:
                remapped.append(replace(moved, label=label, arguments=arguments))
            elif keep_unplaced and decision.is_stored and decision.status is not ReviewStatus.REJECTED:
                remapped.append(_mark_unplaced(replace(moved, arguments=arguments), old))
        return tuple(remapped)

    return remap_siblings(decisions, None)


def _has_new_overlap(old: Label, new: Label, placed: list[tuple[Label, Label]]) -> bool:
    """``placed`` has the old and the new version of the labels that are already mapped."""
    return any(new.overlaps(placed_new) and not old.overlaps(placed_old) for placed_old, placed_new in placed)


def _mark_unplaced(decision: Decision, old: Sentence) -> Decision:
    note = f"It was on “{get_label_text(old, decision.label)}”, which the new translation does not have."
    label = Label(decision.label.name, null_kind=UNPLACED)
    return replace(decision, label=label, status=ReviewStatus.UNRESOLVED, note=note)
