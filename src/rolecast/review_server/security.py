"""Protection of the review server from cross-site requests, DNS rebinding and access without the token."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import ip_address
from secrets import compare_digest, token_urlsafe
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

_MAX_BODY_BYTES = 2_000_000
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """Return whether ``host`` is ``localhost`` or a loopback IP address."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class SecurityMiddleware:
    """Checks each request, and adds security headers to each response.

    Args:
        token: The access token that requests must present.
        allow_any_host: Accept any ``Host`` header, for a server on a non-loopback address, whose host names are
            unknown.
    """

    def __init__(self, token: str, allow_any_host: bool) -> None:
        self._token, self._allow_any_host = token, allow_any_host
        self._launch_token: str | None = None

    def create_launch_token(self) -> str:
        """Return a token for one login. It is for the browser's command line, which other users can read."""
        self._launch_token = token_urlsafe()
        return self._launch_token

    async def __call__(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._intercept_request(request) or await call_next(request)
        for name, value in _SECURITY_HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _intercept_request(self, request: Request) -> Response | None:
        """Return an error or a login redirect, or None if the request may proceed."""
        headers, host = request.headers, request.headers.get("host", "")
        try:
            url = urlsplit(f"//{host}")
            hostname, cookie_name = url.hostname or "", f"rolecast-{url.port}"
        except ValueError:
            return PlainTextResponse("The Host header is malformed.", 400)
        # DNS rebinding: pages under another name that resolves to this machine would count as same-origin.
        if not self._allow_any_host and (url.username is not None or not is_loopback(hostname)):
            return PlainTextResponse("This server accepts only loopback host names, such as localhost.", 403)
        is_navigation = request.url.path == "/" and headers.get("sec-fetch-dest") == "document"
        is_cross_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_navigation
        if is_cross_site or headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Cross-origin requests are rejected.", 403)
        if request.url.path == "/" and self._accept_login(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie_name, self._token, httponly=True, samesite="lax")
            return response
        cookie_token = request.cookies.get(cookie_name)
        bearer_token = headers.get("authorization", "").removeprefix("Bearer ")
        if not (_is_equal(cookie_token, self._token) or _is_equal(bearer_token, self._token)):
            return PlainTextResponse("Open the URL that `rolecast review` printed, including its token.", 401)
        if request.method not in ("GET", "HEAD"):
            # A cross-site form cannot send JSON without a CORS preflight request.
            if headers.get("content-type", "").partition(";")[0] != "application/json":
                return PlainTextResponse("Content-Type must be application/json.", 415)
            content_length = headers.get("content-length", "")
            if not content_length.isdecimal() or int(content_length) > _MAX_BODY_BYTES:
                return PlainTextResponse(f"Content-Length is required, and must be at most {_MAX_BODY_BYTES:,}.", 413)
        return None

    def _accept_login(self, token: str | None) -> bool:
        if self._launch_token and _is_equal(token, self._launch_token):
            self._launch_token = None
            return True
        return _is_equal(token, self._token)


def _is_equal(token: str | None, expected: str) -> bool:
    return compare_digest((token or "").encode(), expected.encode())
