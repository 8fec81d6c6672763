"""Edits of a pair's links or translation, after which its labels are projected again."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from rolecast.alignment.bitext import Bitext, get_skip_reason
from rolecast.alignment.settings import AlignerSettings
from rolecast.annotations.remapping import build_token_map, is_mapping_ambiguous
from rolecast.annotations.sentence_review import Label
from rolecast.corpus.word_sequences import MAX_SENTENCE_LENGTH
from rolecast.errors import RolecastError
from rolecast.formats.text import build_raw_sentence
from rolecast.model import Argument, Link, Links, Pair, Sentence, get_label_ids, split_tokens
from rolecast.projection import ProjectionMethod, project
from rolecast.review_server.reprojection import reproject_pair
from rolecast.runs.directory import RunDirectory
from rolecast.runs.models import ModelName
from rolecast.syntax import TOKENS_ONLY, Analyzer, load_analyzer
from rolecast.utils.progress import log
from rolecast.utils.workers import Pool

_MAX_ALIGNER_PROBABILITY = 0.99
"""A reviewer's link has probability 1, and must outrank the aligner's links, which can reach 1 too."""


def toggle_link(run: RunDirectory, pair: Pair, source_index: int, target_index: int) -> Pair:
    """Return ``run``'s ``pair`` with the sure link from ``source_index`` to ``target_index`` removed or added.

    Adding it also removes the weak links of either token.
    """
    if source_index >= len(pair.source.words) or target_index >= len(pair.target.words):
        raise RolecastError(
            f"Link {source_index}-{target_index} is out of range: "
            f"the pair has {len(pair.source.words)} source and {len(pair.target.words)} target tokens."
        )
    links = [link for link in pair.links if (link.source, link.target) != (source_index, target_index)]
    if not any(link.sure for link in set(pair.links) - set(links)):
        links = [
            replace(link, probability=min(link.probability, _MAX_ALIGNER_PROBABILITY))
            for link in links
            if link.sure or (link.source != source_index and link.target != target_index)
        ]
        links.append(Link(source_index, target_index))
    return _reproject_pair(run, pair, replace(pair, links=tuple(sorted(links))))


def replace_translation(run: RunDirectory, pair: Pair, text: str) -> Pair:
    """Return ``run``'s ``pair`` with the translation ``text``.

    Unchanged tokens keep their links. New tokens get links from the run's aligner, or else inherit those of the
    tokens that they replace.
    """
    old_target, text = pair.target, " ".join(filter(None, (line.strip() for line in text.splitlines())))
    analyzer = _load_target_analyzer(run, old_target)
    build_sentence = Sentence.from_line if _is_pretokenized(run, old_target, analyzer) else build_raw_sentence
    target = build_sentence(old_target.id, text, document=old_target.document)
    if not 0 < len(target.words) <= MAX_SENTENCE_LENGTH:
        raise RolecastError(f"A translation needs from 1 to {MAX_SENTENCE_LENGTH:,} words, not {len(target.words):,}.")
    [target] = analyzer.analyze([target])
    if skipped := get_skip_reason(pair.source.words, target.words):
        return _reproject_pair(run, pair, Pair(pair.source, target, skipped=skipped))
    mapping = build_token_map(old_target, target)
    unchanged_tokens = {
        new_indices[0]
        for old_index, new_indices in enumerate(mapping)
        if len(new_indices) == 1 and target.words[new_indices[0]] == old_target.words[old_index]
    }
    new_links = (link for link in _align_pair(run, pair.source, target) if link.target not in unchanged_tokens)
    links = {(link.source, link.target): link for link in new_links}
    aligned_tokens = {link.target for link in links.values() if link.sure}
    for link in pair.links:
        if not is_mapping_ambiguous(mapping, [link.target]):
            for index in set(mapping[link.target]) - aligned_tokens:
                links[link.source, index] = replace(link, target=index)
    return _reproject_pair(run, pair, Pair(pair.source, target, tuple(sorted(links.values()))))


def project_restored_arguments(run: RunDirectory, pair: Pair, source_id: str, predicate: Label) -> list[Argument]:
    """Return the projected arguments of the dropped source predicate ``source_id`` of ``run``'s ``pair``.

    ``predicate`` is the label that the reviewer has restored it as.
    """
    source_ids = [label_ids.proposition for label_ids in get_label_ids(pair.source)]
    if source_id not in source_ids:
        raise RolecastError(f"The source has no predicate with the id {source_id}.")
    proposition = pair.source.propositions[source_ids.index(source_id)]
    links = [
        link for link in pair.links if link.source not in proposition.tokens and link.target not in predicate.tokens
    ]
    links += (Link(proposition.require_anchor(), token) for token in predicate.tokens)
    source = replace(pair.source, propositions=(proposition,))
    isolated = Pair(source, replace(pair.target, propositions=()), tuple(sorted(links)))
    for method in (_get_projection_method(run), "direct"):  # `best` drops a predicate whose token is not a verb.
        for projected in project(isolated, method, run.manifest.target.inventory).target.propositions:
            return [argument for argument in projected.arguments if set(argument.tokens).isdisjoint(predicate.tokens)]
    return []


def _is_pretokenized(run: RunDirectory, target: Sentence, analyzer: Analyzer) -> bool:
    """Whether the corpus came with whitespace-separated tokens, which ``analyzer`` might split differently."""
    if list(target.words) != split_tokens(target.text):
        return False
    if run.manifest.config.tokenized:
        return True
    return analyzer.tokenize([build_raw_sentence(target.id, target.text)])[0].words != target.words


def _load_target_analyzer(run: RunDirectory, target: Sentence) -> Analyzer:
    """Prefer the run's pipeline, then the language's default if ``target`` has a tree, then tokenization alone."""
    language, config = run.manifest.target.language or "xx", run.manifest.config.target_analyzer
    pipelines: list[str | None] = [config.pipeline] if config else []
    if target.heads:
        pipelines.append(None)
    for pipeline in pipelines:
        with suppress(RolecastError):  # It is not installed.
            return load_analyzer(language, pipeline)
    return load_analyzer(language, TOKENS_ONLY)


def _align_pair(run: RunDirectory, source: Sentence, target: Sentence) -> Links:
    from rolecast.alignment.aligner import Aligner
    from rolecast.alignment.statistical.model import StatisticalModel

    model_path, encoder = run.models_path / ModelName.ALIGNER, run.manifest.config.encoder
    if not encoder and not model_path.exists():
        return ()
    settings = AlignerSettings("encoder", encoder) if encoder else AlignerSettings("statistical")
    with TemporaryDirectory() as work_directory:
        bitext = Bitext.from_word_pairs([[(source.words, target.words)]], Path(work_directory))
        try:
            model = None if encoder else StatisticalModel.from_file(model_path)
            [alignment] = Aligner(bitext, 1, settings, Pool(None, 1), Path(work_directory), model).align_shards([0])
        except RolecastError as error:
            log.warning("The new words could not be aligned: %s", error)
            return ()
    return next(iter(alignment.to_links()))


def _reproject_pair(run: RunDirectory, old_pair: Pair, new_pair: Pair) -> Pair:
    return reproject_pair(old_pair, new_pair, _get_projection_method(run), run.manifest.target.inventory)


def _get_projection_method(run: RunDirectory) -> ProjectionMethod:
    return "best" if run.manifest.config.method == "best" else "direct"
