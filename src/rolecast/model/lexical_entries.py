"""The lexicon entry of a predicate, which may have several words.

    er *kehrte* nach Hause *zurück*     kehren zurück            zurückkehren
    nous *nous souvenons*               souvenir (pronominal)    se souvenir
    *devam ediyor*                      devam etmek              devam etmek

The second column is what one sentence shows. ``corpus.headwords`` derives the third from the whole corpus. Lemmas keep
the spelling of the corpus: they are for display, and are not lookup forms.
"""

from typing import NamedTuple

from rolecast.model.labels import Proposition
from rolecast.model.sentence import Sentence

PRONOMINAL_SUFFIX = " (pronominal)"
VERB_PLACEHOLDER = "{}"
FRAMENET_SUFFIX_BY_TAG = {"AUX": "v", "VERB": "v", "PROPN": "n", "NOUN": "n", "ADJ": "a", "ADV": "adv", "ADP": "prep"}
FRAMENET_SUFFIX_BY_TAG |= {"NUM": "num", "DET": "art", "PRON": "pron", "SCONJ": "scon", "CCONJ": "c", "INTJ": "intj"}

_TAG_BY_FRAMENET_SUFFIX = {suffix: tag for tag, suffix in FRAMENET_SUFFIX_BY_TAG.items()}
_TAG_BY_FRAMENET_SUFFIX |= {"avp": "ADP", "idio": "X", "x": ""}
_PARTICLE_RELATION, _LIGHT_VERB_RELATION = "compound:prt", "compound:lvc"
_CLITIC_RELATIONS = ("expl", "obj", "iobj")


class LexicalEntry(NamedTuple):
    """What one occurrence of a predicate shows about its entry. Compare entries by ``lemma`` and ``tag``."""

    stem: str
    """The lemmas of the predicate's words, without ``particle`` and ``reflexive``."""
    tag: str
    """A universal part of speech, or ``""`` if it is unknown."""
    particle: str = ""
    reflexive: str = ""
    """For a pronominal verb, a template such as ``se {}`` if the occurrence is in its citation form, or else ``{}``."""
    phrase: str = ""
    """The text of a multiword predicate that is not a verb, whose words' lemmas would not agree with each other."""

    @property
    def lemma(self) -> str:
        """The name of the entry."""
        lemma = f"{self.stem} {self.particle}" if self.particle else self.stem
        return lemma + PRONOMINAL_SUFFIX if self.reflexive else lemma


def get_lexical_entry(sentence: Sentence, proposition: Proposition) -> LexicalEntry:
    """Return the entry of ``proposition`` in ``sentence``: its ``lexical_unit``, or else that of its words.

    A particle, a reflexive clitic and the noun of a light verb belong to the entry even if the predicate's spans omit
    them. The lemma is empty for a proposition with no predicate.
    """
    anchor = proposition.anchor
    tag = "" if anchor is None else sentence.get_tag(anchor)
    tag = "VERB" if tag == "AUX" else tag
    if proposition.lexical_unit:
        name, _, suffix = proposition.lexical_unit.rpartition(".")
        if name and suffix.lower() in _TAG_BY_FRAMENET_SUFFIX:
            return LexicalEntry(name, _TAG_BY_FRAMENET_SUFFIX[suffix.lower()] or tag)
        return LexicalEntry(proposition.lexical_unit, tag)
    if anchor is None:
        return LexicalEntry("", tag)
    lemmas, tokens, relations = sentence.lemmas or sentence.words, proposition.tokens or [anchor], sentence.relations
    if len(tokens) > 1 and tag == "VERB" and relations and sentence.heads:
        tokens = [token for token in tokens if token == anchor or not _marks_other_word(sentence, token, tokens)]
    particles, reflexives, objects = [], [], []
    for token in find_dependents(sentence, anchor) if relations else ():
        relation = relations[token]
        if relation == _PARTICLE_RELATION:
            if token in tokens or not any(token in argument.tokens for argument in proposition.arguments):
                particles.append(token)
        elif relation == _LIGHT_VERB_RELATION:
            tokens = sorted({*tokens, token})
        elif relation.startswith(_CLITIC_RELATIONS) and relation != "expl:poss":
            if relation == "expl:pv" or (sentence.features and "Reflex=Yes" in sentence.features[token]):
                reflexives.append(token)
            elif relation == "obj" and (proposition.sense or "").endswith(".LV") and token not in tokens:
                objects.append(token)
    if len(tokens) == 1 and not (particles or reflexives or objects):
        return LexicalEntry(lemmas[anchor], tag)
    stem = " ".join([lemmas[token] for token in tokens + objects if token not in particles and token not in reflexives])
    if tag not in ("VERB", "") and len(tokens) > 1 and not (particles or reflexives or objects):
        words = [sentence.words[token] for token in tokens]
        if tokens[0] == 0 and lemmas[0].islower():  # The capital only starts the sentence.
            words[0] = words[0].lower()
        return LexicalEntry(stem, tag, phrase=" ".join(words))
    particle = " ".join([lemmas[token] for token in particles])
    reflexive = _build_reflexive_template(sentence, reflexives[0], anchor) if reflexives else ""
    return LexicalEntry(stem or lemmas[anchor], tag, particle, reflexive)


def find_dependents(sentence: Sentence, head: int) -> list[int]:
    """Return the tokens of ``sentence`` that depend directly on the token ``head``, in order."""
    heads, dependents, token = sentence.heads, [], -1
    for _ in range(heads.count(head)):  # Several times faster than a loop over all tokens.
        dependents.append(token := heads.index(head, token + 1))
    return dependents


def format_lexical_unit(lemma: str, tag: str) -> str:
    """Return FrameNet's name for ``lemma`` with the universal part of speech ``tag``, such as ``give up.v``."""
    return f"{lemma}.{FRAMENET_SUFFIX_BY_TAG.get(tag, 'x')}"


def _marks_other_word(sentence: Sentence, token: int, predicate_tokens: list[int]) -> bool:
    """In *travailler à un projet*, the preposition belongs to the argument even if the predicate's span has it."""
    return sentence.relations[token] in ("case", "mark", "det") and sentence.heads[token] not in predicate_tokens


def _build_reflexive_template(sentence: Sentence, clitic: int, verb: int) -> str:
    """The citation form is a third-person, non-dative clitic next to a non-finite verb spelled like its lemma."""
    if not (sentence.lemmas and sentence.features) or abs(clitic - verb) != 1:
        return VERB_PLACEHOLDER
    clitic_features, form = sentence.features[clitic], sentence.words[clitic].lower()
    is_citation_form = sentence.words[verb] == sentence.lemmas[verb] and "VerbForm=Fin" not in sentence.features[verb]
    if not is_citation_form or any(feature in clitic_features for feature in ("Person=1", "Person=2", "Case=Dat")):
        return VERB_PLACEHOLDER
    if clitic > verb:
        return VERB_PLACEHOLDER + " " * form[:1].isalpha() + form
    return form + " " * form[-1:].isalpha() + VERB_PLACEHOLDER
