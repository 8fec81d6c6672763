"""Multilingual encoders: download, conversion to CTranslate2, and inference."""

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
SMALL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
