"""Conversion of spaCy's English (ClearNLP), German (TIGER), Chinese and Macedonian trees to Universal Dependencies.

    climbed -prep-> into -pobj-> wagon      becomes      climbed -obl-> wagon -case-> into

Content words become the heads, so that every later step, and a model trained on several languages, sees one convention.
"""

from collections.abc import Callable, Collection

from rolecast.model import ROOT, Sentence

_NOMINAL_TAGS = frozenset(("NOUN", "PROPN", "PRON", "NUM", "SYM", "DET"))
_VERBAL_TAGS = frozenset(("VERB", "AUX"))


def _parse_mapping(table: str) -> dict[str, str]:
    return {old: new for old, _, new in (entry.partition("=") for entry in table.split())}


_CLEARNLP_TO_UD = _parse_mapping(
    "acomp=xcomp agent=obl:agent attr=xcomp auxpass=aux:pass csubjpass=csubj:pass dative=iobj dobj=obj intj=discourse "
    "meta=dep neg=advmod npadvmod=obl:npmod nsubjpass=nsubj:pass oprd=xcomp pcomp=fixed pobj=obl poss=nmod:poss "
    "preconj=cc:preconj predet=det:predet prep=obl prt=compound:prt quantmod=advmod relcl=acl:relcl"
)
_TIGER_TO_UD = _parse_mapping(
    "ac=fixed adc=flat ag=nmod ams=obl app=appos avc=fixed cc=obl cd=cc cj=conj cm=case cp=mark cvc=obl da=iobj "
    "dm=discourse ep=expl ju=cc mnr=nmod ng=advmod nmc=compound oa=obj oa2=obj og=obj op=obl par=parataxis pd=xcomp "
    "pg=nmod ph=expl pm=mark pnc=flat rc=acl:relcl re=ccomp rs=ccomp sb=nsubj sbp=obl:agent sp=nsubj svp=compound:prt "
    "uc=flat vo=vocative"
)
_STANFORD_CHINESE_TO_UD = _parse_mapping(
    "advmod:loc=obl:lmod auxpass=aux:pass dobj=obj etc=conj mark:clf=clf name=flat:name neg=advmod "
    "nmod:topic=dislocated nsubj:xsubj=nsubj nsubjpass=nsubj:pass"
)
_CHINESE_OBLIQUES = _parse_mapping("nmod:prep=obl nmod:range=obl nmod:tmod=obl:tmod")
_MACEDONIAN_TO_UD = _parse_mapping(
    "advmod=advmod aux=aux cc=cc det=det dobj=obj iobj=iobj neg=advmod nsubj=nsubj pobj=obl poss=nmod:poss ppdo=expl "
    "ppio=expl punct=punct relcl=acl:relcl root=root"
)
_NOUN_KERNEL_RELATIONS = {"DET": "det", "ADJ": "amod", "NUM": "nummod", "ADV": "advmod", "VERB": "amod"}


class DependencyTree:
    """A mutable copy of the dependency tree of ``sentence``."""

    def __init__(self, sentence: Sentence) -> None:
        self.heads, self.relations = list(sentence.heads), list(sentence.relations)
        self.tags, self.lemmas = sentence.tags, sentence.lemmas or sentence.words
        self.features = sentence.features or ("_",) * len(self.heads)
        self.children: list[list[int]] = [[] for _ in range(len(self.heads) + 1)]  # ROOT indexes the last list.
        for token, head in enumerate(self.heads):
            self.children[head].append(token)

    def get_heads_bottom_up(self) -> list[int]:
        """Return the tokens that have dependents, each after all of its descendants."""
        order = list(self.children[ROOT])
        for token in order:
            order += self.children[token]
        return [token for token in reversed(order) if self.children[token]]

    def get_first_dependents(self, token: int) -> dict[str, int]:
        """Return the leftmost dependent of ``token`` for each relation."""
        return {self.relations[child]: child for child in sorted(self.children[token], reverse=True)}

    def attach_token(self, token: int, head: int, relation: str | None = None) -> None:
        """Make ``token`` a dependent of ``head``, with a new ``relation`` if one is passed."""
        self.children[self.heads[token]].remove(token)
        self.children[head].append(token)
        self.heads[token] = head
        self.relations[token] = relation or self.relations[token]

    def promote_token(self, content: int, function_relation: str, relation: str | None = None) -> None:
        """Swap the token ``content`` with its head, a function word, whose other dependents move to ``content``.

        The function word gets ``function_relation``. ``content`` gets ``relation``, by default the function word's.
        """
        function = self.heads[content]
        self.attach_token(content, self.heads[function], relation or self.relations[function])
        for child in list(self.children[function]):
            self.attach_token(child, content)
        self.attach_token(function, content, function_relation)

    def has_nominal_head(self, token: int) -> bool:
        """Return whether ``token`` depends on a nominal."""
        return self.heads[token] != ROOT and self.tags[self.heads[token]] in _NOMINAL_TAGS

    def flatten_coordination(self) -> None:
        """Attach each conjunct to the first, and each conjunction to the conjunct that follows it."""
        if "conj" not in self.relations:
            return
        conjuncts = [token for token, relation in enumerate(self.relations) if relation == "conj"]
        for token in conjuncts:
            for sibling in list(self.children[self.heads[token]]):
                if self.relations[sibling] == "cc" and self.heads[token] < sibling < token:
                    self.attach_token(sibling, token)
        for token in conjuncts:
            if self.relations[head := self.heads[token]] == "conj":
                self.attach_token(token, self.heads[head])


def _convert_clearnlp_tree(tree: DependencyTree) -> None:
    relations, tags = tree.relations, tree.tags
    for token in tree.get_heads_bottom_up():
        relation = relations[token]
        if tree.lemmas[token] == "be" and tags[token] in _VERBAL_TAGS:
            children = tree.get_first_dependents(token)
            candidate_relations = (
                ("acomp", "attr") if children.keys() & {"ccomp", "xcomp"} else ("acomp", "attr", "obl")
            )
            complement = next((children[name] for name in candidate_relations if name in children), None)
            if "expl" in children and "attr" in children:
                relations[children["attr"]] = "nsubj"
            elif complement is not None and "expl" not in children:
                tree.promote_token(complement, "cop")
        elif relation in ("prep", "agent", "dative", "pcomp") or tags[token] == "ADP":
            children = tree.get_first_dependents(token)
            candidate_relations = ("pobj", "pcomp", "obl") if tags[token] in ("ADP", "SCONJ") else ("pobj", "pcomp")
            if (content := next((children[name] for name in candidate_relations if name in children), None)) is None:
                continue
            is_clause = tags[content] in _VERBAL_TAGS or "cop" in tree.get_first_dependents(content)
            if relation in ("prep", "dative"):
                relation = _get_modifier_relation(tree, token, is_clause)
            tree.promote_token(content, "mark" if is_clause else "case", relation)
    for token, relation in enumerate(relations):
        relations[token] = (
            "mark" if relation == "aux" and tags[token] == "PART" else _CLEARNLP_TO_UD.get(relation, relation)
        )
    tree.flatten_coordination()


def _convert_tiger_tree(tree: DependencyTree) -> None:
    relations, tags = tree.relations, tree.tags
    for token in tree.get_heads_bottom_up():
        children = tree.get_first_dependents(token)
        if tags[token] == "ADP" and "nk" in children:
            noun_kernel = sorted(child for child in tree.children[token] if relations[child] == "nk")
            noun = next((child for child in noun_kernel if tags[child] in ("NOUN", "PROPN", "PRON")), noun_kernel[-1])
            tree.promote_token(noun, "case", "obl" if relations[token] == "mo" else None)
        elif relations[token] == "cd" and "cj" in children:
            tree.promote_token(children["cj"], "cc", "cj")
        elif tags[token] == "AUX" and "oc" in children and not _has_subject(tree, children["oc"]):
            is_passive = tree.lemmas[token] == "werden" and "VerbForm=Part" in tree.features[children["oc"]]
            tree.promote_token(children["oc"], "aux:pass" if is_passive else "aux")
        elif tags[token] == "AUX" and "pd" in children:
            tree.promote_token(children["pd"], "cop")
    tree.relations = [_convert_tiger_relation(tree, token) for token in range(len(relations))]
    tree.flatten_coordination()


def _has_subject(tree: DependencyTree, token: int) -> bool:
    return "sb" in tree.get_first_dependents(token)


def _convert_tiger_relation(tree: DependencyTree, token: int) -> str:
    relation, tag = tree.relations[token], tree.tags[token]
    if relation == "nk":
        return _NOUN_KERNEL_RELATIONS.get(tag, "appos")
    if relation == "mo":
        is_clause = tag in _VERBAL_TAGS or _has_subject(tree, token)
        return "advcl" if is_clause else "obl" if tag in _NOMINAL_TAGS else "advmod"
    if relation == "oc":
        return "acl" if tree.has_nominal_head(token) else "ccomp" if _has_subject(tree, token) else "xcomp"
    if relation == "sb" and "aux:pass" in tree.get_first_dependents(tree.heads[token]):
        return "nsubj:pass"
    return _TIGER_TO_UD.get(relation, relation)


def _convert_chinese_tree(tree: DependencyTree) -> None:
    relations = tree.relations
    for head in tree.get_heads_bottom_up():
        children = tree.get_first_dependents(head)
        for child in tree.children[head]:
            if relations[child] in _CHINESE_OBLIQUES and not tree.has_nominal_head(child):
                relations[child] = _CHINESE_OBLIQUES[relations[child]]
            elif relations[child] == "nsubj" and "auxpass" in children:  # The agent follows the passive marker.
                relations[child] = "obl:agent" if child > children["auxpass"] else "nsubj:pass"
        # In the ba construction, the object follows its marker and precedes the verb.
        marker = children.get("aux:ba", head)
        if nominals := [
            child for child in tree.children[head] if marker < child < head and tree.tags[child] in _NOMINAL_TAGS
        ]:
            relations[min(nominals)] = "obl:patient"
            tree.attach_token(marker, min(nominals), "case")
    tree.relations = [_STANFORD_CHINESE_TO_UD.get(relation, relation) for relation in relations]


def _convert_macedonian_tree(tree: DependencyTree) -> None:
    """A preposition or complementizer, ``prep``, heads its complement, whose relation can be any."""
    tags, original_relations = tree.tags, list(tree.relations)
    for token, relation in enumerate(original_relations):
        if relation == "att":
            tree.relations[token] = _NOUN_KERNEL_RELATIONS.get(tags[token], "nmod")
        elif relation == "prep":
            tree.relations[token] = "case" if tags[token] == "ADP" else "mark"
        else:
            tree.relations[token] = _MACEDONIAN_TO_UD.get(relation, "dep")
    for token in tree.get_heads_bottom_up():
        complements = [child for child in tree.children[token] if child > token and tags[child] != "PUNCT"]
        if original_relations[token] == "prep" and complements:
            is_clause = tags[content := min(complements)] in _VERBAL_TAGS
            tree.promote_token(content, "mark" if is_clause else "case", _get_modifier_relation(tree, token, is_clause))


def _get_modifier_relation(tree: DependencyTree, token: int, is_clause: bool) -> str:
    return (("obl", "nmod"), ("advcl", "acl"))[is_clause][tree.has_nominal_head(token)]


def get_ud_converter(relations: Collection[str]) -> Callable[[DependencyTree], None] | None:
    """Return the in-place converter for a parser whose label set is ``relations``, or None if it is already UD."""
    converters = {
        "pozm": _convert_macedonian_tree,  # It has pobj too, so it comes first.
        "pobj": _convert_clearnlp_tree,
        "nk": _convert_tiger_tree,
        "nmod:assmod": _convert_chinese_tree,
    }
    return next((converter for relation, converter in converters.items() if relation in relations), None)
