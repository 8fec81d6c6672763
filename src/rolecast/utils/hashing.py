"""Content digests of JSON-serializable values."""

from hashlib import blake2b

import msgspec


def compute_digest(*parts: object) -> str:
    """Return a 20-character hex digest of ``parts``, independent of the order of dict keys and set members."""
    return blake2b(msgspec.json.encode(parts, order="deterministic"), digest_size=10).hexdigest()
