"""The parameters of the link model, shared by all languages. benchmarks/tune_sentence_aligner.py prints the weights."""

from rolecast.alignment.sentences.scoring import LinkModel

ENCODER_MODEL = LinkModel(
    weights={
        "support": -0.023,
        "capped support": 0.335,
        "strong support": 0.139,
        "root of each sentence's support": 1.057,
        "support of the first and last tokens": 0.458,
        "tokens": -0.182,
        "tokens times log of the opposite sentence count": -0.014,
        "merges": -2.024,
        "merges after an unfinished sentence": 1.111,
        "merges inside brackets": 3.405,
        "merges after a possible abbreviation": 1.406,
        "length difference": -0.236,
        "log length ratio": -1.375,
        "different final punctuation": -0.339,
        "bias": 0.471,
    },
    gap_opening_score=-2.723,
    default_baseline=0.26,
    default_support=0.3,
)
LEXICAL_MODEL = LinkModel(
    weights={
        "support": 0.02,
        "capped support": 0.151,
        "strong support": -0.006,
        "root of each sentence's support": 0.482,
        "support of the first and last tokens": 0.268,
        "tokens": 0.035,
        "tokens times log of the opposite sentence count": -0.006,
        "merges": -1.986,
        "merges after an unfinished sentence": 1.142,
        "merges inside brackets": 2.858,
        "merges after a possible abbreviation": 1.402,
        "length difference": -0.18,
        "log length ratio": -3.359,
        "different final punctuation": -0.633,
        "bias": 1.677,
    },
    gap_opening_score=-3.01,
    default_baseline=0.13,
    default_support=0.25,
)
