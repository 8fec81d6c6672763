"""Resolves a language and a ``pipeline`` option to an installed spaCy pipeline, without importing spaCy."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rolecast.errors import RolecastError
from rolecast.syntax.languages import check_language

TOKENS_ONLY = "none"
"""The name of the pipeline that only tokenizes."""

_CORE_NEWS_LANGUAGES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_DEFAULT_PIPELINES = {language: f"{language}_core_news_md" for language in _CORE_NEWS_LANGUAGES.split()} | {
    "en": "en_core_web_sm",
    "no": "nb_core_news_md",
    "zh": "zh_core_web_md",
}


class PipelineInfo(NamedTuple):
    """The metadata of an installed pipeline."""

    source: str
    """The argument for ``spacy.load``: a package name or a directory."""
    name: str
    """Its name and version."""
    components: tuple[str, ...] = ()


def get_default_pipeline(language: str) -> str:
    """Return the name of spaCy's pipeline for ``language``, installed or not, or ``none`` if spaCy has none."""
    return _DEFAULT_PIPELINES.get(check_language(language), TOKENS_ONLY)


def find_pipeline(language: str, pipeline: str | None = None) -> PipelineInfo:
    """Return the metadata of ``pipeline``, a package name or a directory, or of the default for ``language``.

    If the default is not installed, the result only tokenizes. Raises ``RolecastError`` if ``pipeline`` is not
    installed, is not a spaCy pipeline, or is for another language.
    """
    language = check_language(language)
    source = pipeline or get_default_pipeline(language)
    if source == TOKENS_ONLY or not (pipeline or find_spec(source)):
        return PipelineInfo(TOKENS_ONLY, TOKENS_ONLY)
    package = find_spec(source) if source.isidentifier() else None
    if package and package.origin:
        directory = Path(package.origin).parent
    elif (directory := Path(source)).is_dir():
        source = str(directory.resolve())
    else:
        remedy = f"Run `python -m spacy download {source}`" if source.isidentifier() else "Check the directory path"
        raise RolecastError(
            f"The spaCy pipeline {source} is not installed. {remedy}. Unless a labeller requires it, `transfer` and "
            f"`train` can run without a parser, at lower accuracy: pass {TOKENS_ONLY!r} as the pipeline."
        )
    try:
        meta = json.loads((directory / "meta.json").read_bytes())
        info = PipelineInfo(source, f"{meta['lang']}_{meta['name']}-{meta['version']}", tuple(meta["components"]))
    except (FileNotFoundError, KeyError, ValueError):
        raise RolecastError(
            f"{source} is not a spaCy pipeline: its meta.json is missing or malformed. "
            "Pass a pipeline package, or a directory that spaCy saved."
        ) from None
    if meta["lang"] not in (language, "xx") and source != _DEFAULT_PIPELINES.get(language):
        raise RolecastError(
            f"The pipeline {source} is for {meta['lang']!r}, but the text is in {language!r}. "
            f"Pass a pipeline for {language!r}, or {TOKENS_ONLY!r}."
        )
    return info


def get_analyzer_name(language: str, pipeline: str | None = None) -> str:
    """Return the versioned name, such as ``en_core_web_sm-3.8.0``, of ``find_pipeline(language, pipeline)``."""
    return find_pipeline(language, pipeline).name
