"""The languages that an encoder was trained on."""

from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import RolecastError

# From LaBSE's model card, and then other codes for the same languages.
_LABSE_LANGUAGES = frozenset(
    """
    af sq am ar hy as az eu be bn bs bg my ca ceb zh co hr cs da nl en eo et fi fr fy gl ka de el gu ht ha haw he hi hmn
    hu is ig id ga it ja jv kn kk km rw ko ku ky lo la lv lt lb mk mg ms ml mt mi mr mn ne no ny or fa pl pt pa ro ru sm
    gd sr st sn si sk sl so es su sw sv tl tg ta tt te th bo tr tk ug uk ur uz vi cy wo xh yi yo zu
    nb nn fil sh cnr arb cmn pes prs lvs ekk zsm swh npi khk uzn azj als kmr ory plt ydd
    """.split()  # noqa: SIM905
)


def supports_language(encoder_name: str, language: str) -> bool:
    """Return whether the encoder knows ``language``, a shortest ISO 639 code. Only LaBSE's languages are on record."""
    return encoder_name != DEFAULT_ENCODER or language in _LABSE_LANGUAGES


def check_encoder_language(encoder_name: str, language: str) -> None:
    """Raise ``RolecastError`` if the encoder ``encoder_name`` does not know ``language``."""
    if not supports_language(encoder_name, language):
        raise RolecastError(
            f"This labeller's encoder, {encoder_name}, was not trained on the language {language!r}. "
            "Use parallel text instead: `rolecast transfer ENGLISH TRANSLATION` projects labels into any language, "
            "and trains a labeller for it."
        )
