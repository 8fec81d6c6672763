"""The parameter types and the response helper that the route modules share."""

from typing import Annotated

import msgspec
from fastapi import Depends, Query, Request, Response

from rolecast.review_server.filters import Filters

MAX_REVIEWER_LENGTH = 100


def build_json_response(content: object, status_code: int = 200) -> Response:
    """Return ``content`` as a JSON response with ``status_code``."""
    return Response(msgspec.json.encode(content), status_code, media_type="application/json")


async def _read_body(request: Request) -> bytes:
    return await request.body()


TextParameter = Annotated[str, Query(max_length=500)]


async def _read_filters(
    text: TextParameter = "",
    lemma: TextParameter = "",
    sense: TextParameter = "",
    role: TextParameter = "",
    method: TextParameter = "",
    drop: TextParameter = "",
) -> Filters:
    return Filters(*map(str.strip, (text, lemma, sense, role, method, drop)))


RequestBody = Annotated[bytes, Depends(_read_body)]
FilterParameters = Annotated[Filters, Depends(_read_filters)]
ReviewerParameter = Annotated[str, Query(min_length=1, max_length=MAX_REVIEWER_LENGTH)]
IndexParameter = Annotated[int | None, Query(ge=0, lt=1 << 32)]
OffsetParameter = Annotated[int, Query(ge=0, lt=1 << 32)]
