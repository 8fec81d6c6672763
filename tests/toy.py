"""Test data builders: synthetic parallel text with known gold links, and small annotated pairs."""

import random

from rolecast.model import Argument, Coverage, Link, Pair, Proposition, Sentence, Span


def generate_cipher_corpus(pair_count, seed=0, vocabulary_size=150):
    """Return ``pair_count`` tuples of (source text, target text, gold links).

    The target is a word-for-word substitution of the source that swaps some adjacent words and inserts a particle.
    ``seed`` determines the sentences, but not the vocabulary.
    """
    sentence_rng, vocabulary_rng = random.Random(seed), random.Random(0)
    source_words, target_words = (
        ["".join(vocabulary_rng.choices(alphabet, k=5)) for _ in range(vocabulary_size)]
        for alphabet in ("abcdefghijklm", "абвгдежзиклмн")
    )
    corpus = []
    for _ in range(pair_count):
        word_ids = sentence_rng.sample(range(vocabulary_size), sentence_rng.randint(3, 22))
        source_indices = list(range(len(word_ids)))
        for index in range(0, len(source_indices) - 1, 2):
            if word_ids[index] % 4 == 0:
                source_indices[index : index + 2] = source_indices[index + 1], source_indices[index]
        source_indices.insert(sentence_rng.randrange(len(source_indices)), None)
        target = ["же" if index is None else target_words[word_ids[index]] for index in source_indices]
        links = {
            (source_index, target_index)
            for target_index, source_index in enumerate(source_indices)
            if source_index is not None
        }
        corpus.append((" ".join(source_words[word_id] for word_id in word_ids), " ".join(target), links))
    return corpus


def write_lines(path, lines):
    """Write ``lines`` to ``path`` as UTF-8, and return ``path``."""
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_parallel_files(directory, corpus):
    """Write the source and target text of ``corpus`` into ``directory``, and return the two paths."""
    return [
        write_lines(directory / name, [row[side] for row in corpus]) for side, name in enumerate(("a.txt", "b.txt"))
    ]


def read_link_sets(path):
    """Return a set of (source index, target index) tuples for each line of the Pharaoh file ``path``."""
    return [{tuple(map(int, link.split("-"))) for link in line.split()} for line in path.read_text().splitlines()]


def compute_link_f1(predicted, expected):
    """Return the F1, from 0 to 1, of the ``predicted`` link sets against the ``expected`` ones."""
    correct_count = sum(len(links & gold_links) for links, gold_links in zip(predicted, expected, strict=True))
    return 2 * correct_count / (sum(map(len, predicted)) + sum(map(len, expected)))


def build_sentence(text, *propositions, tree=None):
    """Return the tokenized ``text`` with ``propositions``. ``tree`` has a ``TAG:head:relation`` per word, 0-based."""
    syntax = {}
    if tree:
        tags, heads, relations = zip(*(node.split(":") for node in tree.split()), strict=True)
        syntax = {"tags": tags, "heads": tuple(map(int, heads)), "relations": relations}
    coverage = Coverage.FULL if propositions else Coverage.NONE
    return Sentence.from_line("s", text, propositions=propositions, coverage=coverage, **syntax)


def build_proposition(predicate_index, sense, **roles):
    """Return a proposition with ``sense`` on the token ``predicate_index``, or with no predicate if that is ``None``.

    Each of ``roles`` is a head index, a (start, end) span, or ``None`` for an unexpressed argument.
    """
    arguments = tuple(
        Argument(role, spans=(Span(*position),)) if isinstance(position, tuple) else Argument(role, position)
        for role, position in roles.items()
    )
    predicate = () if predicate_index is None else (Span(predicate_index, predicate_index + 1),)
    return Proposition(predicate, sense, arguments)


def build_pair(source, target, links):
    """Return a pair of the sentence ``source`` and the sentence or text ``target``.

    ``links`` is in Pharaoh format, as in ``0-0 1-2:0.3``. A link with a probability of 0.5 or less is not sure.
    """
    parsed_links = []
    for link_text in links.split():
        indices, _, probability_text = link_text.partition(":")
        probability = float(probability_text or 1)
        parsed_links.append(Link(*map(int, indices.split("-")), probability, probability > 0.5))
    return Pair(source, build_sentence(target) if isinstance(target, str) else target, tuple(sorted(parsed_links)))


def get_label_texts(target, proposition_index=0):
    """Return the text of each label of one proposition of the sentence ``target``, keyed by role or sense."""
    selected = target.propositions[proposition_index]
    text_by_role = {argument.role: target.label_text(argument) for argument in selected.arguments}
    return text_by_role | {selected.sense: target.label_text(selected)} if selected.sense else text_by_role
