"""Who may talk to the app: its own page, on this machine, with the token."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    # Nothing reaches the browser's disk cache, and the token reaches no other site.
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """The token is in the address, not in a cookie, which every local port would be sent."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app, self.token = app, token
        self.host = HOST if port == 80 else f"{HOST}:{port}"
        self.address = f"http://{self.host}/?token={token}"
        self._ticket: str | None = None

    def address_for_one_visit(self) -> str:
        """To start the browser with, since other users can read a program's arguments."""
        self._ticket = secrets.token_urlsafe(32)
        return f"http://{self.host}/?ticket={self._ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._instead(HTTPConnection(scope)) or self.app)(scope, receive, with_headers)

    def _instead(self, request: HTTPConnection) -> Response | None:
        headers, given, origin = request.headers, request.query_params, f"http://{self.host}"
        if (
            headers.getlist("host") == [self.host]
            and headers.get("origin", origin) == origin
            and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        ):
            if _same(given.get("token", ""), self.token):
                return None
            if self._ticket and _same(given.get("ticket", ""), self._ticket):
                self._ticket = None
                return RedirectResponse(self.address, 303)
        return PlainTextResponse(
            "Refused. Paste the whole address that clustervet app printed into the address bar.",
            403,
        )


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
