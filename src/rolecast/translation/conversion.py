"""Conversion of a Hugging Face translation model to int8 CTranslate2. Only this step needs PyTorch and transformers."""

import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from rolecast.errors import RolecastError, build_missing_extra_error
from rolecast.translation.language_tags import LANGUAGE_TAG
from rolecast.translation.metadata import METADATA_FILE, METADATA_VERSION, ModelMetadata
from rolecast.translation.settings import DEFAULT_MODEL
from rolecast.translation.subwords import SOURCE_SPM_FILE, TARGET_SPM_FILE, TOKENIZER_FILE
from rolecast.utils.model_hub import download_model, get_converted_model

_FILE_PATTERNS = ("*.json", "*.model", "*.spm", "merges.txt", "model*.safetensors")
_PYTORCH_WEIGHTS_PATTERN = "pytorch_model*.bin"  # transformers reads only tensors from these files, never code.
_TRANSLATION_TASK = re.compile(r"translation_(\w+)_to_(\w+)")
_DEFAULT_MAX_LENGTH = 512


def get_converted_model_directory(name: str) -> Path:
    """Return the directory of the converted model ``name`` (a hub name or a directory), converting it on first use."""
    return get_converted_model(name, f"translator-v{METADATA_VERSION}", partial(_convert_model, name))


def _convert_model(name: str, output_directory: Path) -> None:
    if not all(map(find_spec, ("torch", "transformers", "sentencepiece"))):
        raise build_missing_extra_error("Translating", "neural")
    directory = _download_model(name)
    with _import_transformers_quietly() as transformers:
        from ctranslate2.converters import TransformersConverter

        try:
            config = transformers.AutoConfig.from_pretrained(directory, trust_remote_code=False)
            if not config.is_encoder_decoder:
                raise ValueError(f"{config.model_type} is not a sequence-to-sequence architecture")
            tokenizer = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
            if getattr(tokenizer, "separate_vocabs", False):
                raise ValueError("CTranslate2 cannot convert a Marian model with two vocabularies")
            # transformers 5 omits M2M-100's language tags from the vocabulary that CTranslate2 reads.
            tokenizer.add_tokens(list(getattr(tokenizer, "lang_token_to_id", ())), special_tokens=True)
            converter = TransformersConverter(str(directory))
            converter.load_tokenizer = lambda *_, **__: tokenizer
            converter.convert(str(output_directory), quantization="int8", force=True)
            _save_tokenizer(tokenizer, output_directory)
            metadata = _build_metadata(config, tokenizer)
        except Exception as error:  # The libraries that read the model have no common exception type.
            cause = str(error).strip().partition("\n")[0].partition(" (supported")[0].rstrip(".")
            raise RolecastError(
                f"{name} cannot be used for translation ({cause}). Choose a Marian, NLLB, M2M-100, mBART or T5 model "
                "in the transformers format."
            ) from error
    (output_directory / METADATA_FILE).write_bytes(msgspec.json.encode(metadata))


def _download_model(name: str) -> Path:
    try:
        directory = download_model(name, _FILE_PATTERNS)
    except RolecastError as error:
        if not name.startswith(DEFAULT_MODEL.partition("{")[0]):
            raise
        raise RolecastError(
            f"{error} OPUS-MT does not cover every language pair: pass another model, such as "
            "facebook/nllb-200-distilled-600M, as --model, or as --translation-model for `transfer`."
        ) from error
    if any(directory.glob("model*.safetensors")):
        return directory
    return download_model(name, (*_FILE_PATTERNS, _PYTORCH_WEIGHTS_PATTERN))


@contextmanager
def _import_transformers_quietly() -> Iterator[Any]:
    """Yield the transformers module, with its warnings and progress bars disabled inside the block."""
    import transformers

    logging: Any = transformers.logging
    verbosity, progress_bar_enabled = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if progress_bar_enabled:
            logging.enable_progress_bar()


def _save_tokenizer(tokenizer: Any, output_directory: Path) -> None:
    if hasattr(tokenizer, "backend_tokenizer"):
        tokenizer.backend_tokenizer.save(str(output_directory / TOKENIZER_FILE))
        return
    # Marian has a SentencePiece model per side, and M2M-100 has one for both.
    source_path, target_path = getattr(tokenizer, "spm_files", None) or [tokenizer.spm_file] * 2
    shutil.copyfile(source_path, output_directory / SOURCE_SPM_FILE)
    shutil.copyfile(target_path, output_directory / TARGET_SPM_FILE)


def _build_metadata(config: Any, tokenizer: Any) -> ModelMetadata:
    all_ids, text_ids = tokenizer.encode("a", add_special_tokens=True), tokenizer.encode("a", add_special_tokens=False)
    start = next(index for index in range(len(all_ids)) if all_ids[index : index + len(text_ids)] == text_ids)
    tasks = getattr(config, "task_specific_params", None) or {}
    return ModelMetadata(
        model_type=config.model_type,
        max_length=getattr(config, "max_position_embeddings", _DEFAULT_MAX_LENGTH),
        prefix_tokens=tuple(tokenizer.convert_ids_to_tokens(all_ids[:start])),
        suffix_tokens=tuple(tokenizer.convert_ids_to_tokens(all_ids[start + len(text_ids) :])),
        unknown_token=tokenizer.unk_token,
        special_tokens=frozenset(tokenizer.all_special_tokens),
        language_tags=tuple(sorted(filter(LANGUAGE_TAG.fullmatch, tokenizer.get_vocab()))),
        prompts={
            f"{match[1]}-{match[2]}": task["prefix"]
            for name, task in tasks.items()
            if (match := _TRANSLATION_TASK.fullmatch(name)) and "prefix" in task
        },
        languages=(getattr(tokenizer, "source_lang", None), getattr(tokenizer, "target_lang", None)),
    )
