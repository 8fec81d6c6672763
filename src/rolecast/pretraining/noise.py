"""Surface variation for English training text: headlines, lower case, missing full stops and other tokenizers."""

from random import Random

from msgspec.structs import replace

from rolecast.model import Sentence

_TITLE_CASE_RATE, _LOWER_CASE_RATE, _NO_FULL_STOP_RATE, _MOSES_RATE, _EMOJI_RATE = 0.07, 0.06, 0.12, 0.2, 0.01
_CAPITAL_CONTRACTION_RATE = 0.1
_EMOJI = "🙂😂😢👍🎉🔥❤🙏"


def add_noise(sentence: Sentence, random: Random) -> Sentence:
    """Return ``sentence`` with its words respelled at ``random``. Labels stay on the same words."""
    words = list(sentence.words)
    draw = random.random()
    if draw < _TITLE_CASE_RATE:
        words = [word[:1].upper() + word[1:] if word.isalpha() else word for word in words]
    elif draw < _TITLE_CASE_RATE + _LOWER_CASE_RATE:
        words = [word.lower() for word in words]
    if random.random() < _MOSES_RATE:  # Moses splits "didn't" as "didn" and "'t".
        for index in range(1, len(words)):
            if words[index] == "n't":
                words[index - 1 : index + 1] = words[index - 1] + "n", "'t"
    if random.random() < _CAPITAL_CONTRACTION_RATE:
        for index in range(1, len(words)):
            if words[index] in ("n't", "'t"):
                words[index - 1 : index + 1] = words[index - 1].upper(), words[index].upper()
    if len(words) > 2 and words[-1] == ".":
        draw = random.random()
        if draw < _EMOJI_RATE:
            words[-1] = random.choice(_EMOJI)
        elif draw < _EMOJI_RATE + _NO_FULL_STOP_RATE and not _is_last_word_used(sentence):
            columns = {name: getattr(sentence, name)[:-1] for name in ("lemmas", "tags", "heads", "relations")}
            return replace(sentence, words=tuple(words[:-1]), **columns)
    return replace(sentence, words=tuple(words))


def _is_last_word_used(sentence: Sentence) -> bool:
    last = len(sentence.words) - 1
    labels = (label for proposition in sentence.propositions for label in proposition.labels)
    return last in sentence.heads or any(last in label.tokens or label.head == last for label in labels)
