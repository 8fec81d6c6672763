"""Machine translation with an int8 sequence-to-sequence model on CTranslate2."""
