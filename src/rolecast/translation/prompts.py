"""Prompts that select the language pair. Each model family has its own convention.

Marian, one target     The cat sleeps. </s>
Marian, many targets   >>ron<< The cat sleeps. </s>
NLLB, M2M-100, mBART   eng_Latn The cat sleeps. </s>, with the forced target prefix ron_Latn
T5                     translate English to Romanian: The cat sleeps. </s>
"""

from collections.abc import Callable
from typing import NamedTuple

from iso639 import is_language

from rolecast.errors import RolecastError
from rolecast.syntax.languages import check_language, get_language_name, get_macrolanguage
from rolecast.translation.language_tags import find_language_tag, is_same_language
from rolecast.translation.metadata import ModelMetadata
from rolecast.translation.settings import TranslationSettings

_T5_MODEL_TYPES = ("t5", "mt5", "umt5")


class Prompt(NamedTuple):
    """The subwords that surround each source sentence, and those that its translation is forced to start with."""

    source_prefix: list[str]
    source_suffix: list[str]
    target_prefix: list[str]


def build_prompt(
    metadata: ModelMetadata, settings: TranslationSettings, tokenize: Callable[[str], list[str]]
) -> Prompt:
    """Return the prompt for the languages in ``settings``, following the conventions in the model's ``metadata``.

    ``tokenize`` splits source text into subwords.
    """
    model, tags = settings.model, metadata.language_tags
    prefix, suffix = list(metadata.prefix_tokens), list(metadata.suffix_tokens)
    instruction = [] if settings.prompt is None else tokenize(settings.prompt.strip())
    if default_tags := set(tags) & {*prefix, *suffix}:
        source_tag = find_language_tag(tags, settings.source_lang, model)
        prefix, suffix = (
            [source_tag if token in default_tags else token for token in tokens] for tokens in (prefix, suffix)
        )
        return Prompt(prefix + instruction, suffix, [find_language_tag(tags, settings.target_lang, model)])
    if tags and metadata.model_type == "marian":
        instruction = [find_language_tag(tags, settings.target_lang, model), *instruction]
    elif settings.prompt is None and metadata.model_type in _T5_MODEL_TYPES:
        text = find_language_tag(tags, settings.target_lang, model) if tags else _get_task_prefix(metadata, settings)
        instruction = tokenize(text.strip())
    elif metadata.model_type == "marian":
        _check_direction(metadata, settings)
    return Prompt(prefix + instruction, suffix, [])


def _get_task_prefix(metadata: ModelMetadata, settings: TranslationSettings) -> str:
    source, target = check_language(settings.source_lang), check_language(settings.target_lang)
    if not metadata.prompts:
        return f"translate {get_language_name(source)} to {get_language_name(target)}:"
    if f"{source}-{target}" not in metadata.prompts:  # Given an unsupported pair, T5 outputs a supported language.
        raise RolecastError(
            f"{settings.model} translates {', '.join(metadata.prompts)}, but not {source}-{target}. Choose another "
            "model. If it was fine-tuned on that pair, pass its task prefix with `rolecast translate --prompt`."
        )
    return metadata.prompts[f"{source}-{target}"]


def _check_direction(metadata: ModelMetadata, settings: TranslationSettings) -> None:
    source, target = metadata.languages
    # A model reads every variety of its source macrolanguage, but writes only one variety of its target.
    reads_source = source is not None and is_same_language(
        source, get_macrolanguage(check_language(settings.source_lang)) or settings.source_lang
    )
    for declared, requested in (
        (None if reads_source else source, settings.source_lang),
        (target, settings.target_lang),
    ):
        # A model for a language family declares the family's code, which cannot be compared with a language's.
        if declared and is_language(declared, ("pt1", "pt3")) and not is_same_language(declared, requested):
            raise RolecastError(
                f"{settings.model} translates {metadata.languages[0]} into {metadata.languages[1]}, not "
                f"{settings.source_lang} into {settings.target_lang}. Choose another model."
            )
