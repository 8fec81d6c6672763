"""The neural labeller: a fine-tuned multilingual encoder whose only input is tokens.

Training requires PyTorch. Inference does not: the encoder runs in CTranslate2, and the task heads in NumPy.
"""

from rolecast.labellers.neural.settings import NeuralSettings, check_neural_settings

__all__ = ["NeuralSettings", "check_neural_settings"]
