"""Who may ask: the checks on Host, Origin and the token that every request passes first."""

import ipaddress
import secrets
import socket
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from setpoint.errors import SetpointError

# Plotly styles its charts inline. Scripts come only from this server, and no other site may frame the page.
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def check_exposure(host: str, token: str | None, names: Collection[str]) -> None:
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise SetpointError("The token travels in an HTTP header, so it must be ASCII, with no spaces.")
    if not token and (exposed := [name for name in (host, *names) if not is_loopback(name)]):
        raise SetpointError(
            f"Serving on '{exposed[0]}' opens the plant's data to other machines, so it needs a token. "
            "Give one with --token, or leave out --host to serve this machine only."
        )


class Guard:
    """Refuses other sites' pages, names that only resolve to this machine, and callers with no token."""

    def __init__(
        self, app: ASGIApp, host: str, token: str | None, names: Collection[str], public: Collection[str]
    ) -> None:
        self.app = app
        self.token = token
        self.public = public
        self.exposed = not is_loopback(host)
        self.names = {name.lower() for name in (host, *names, *[socket.gethostname()] * self.exposed)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_hardened)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return JSONResponse({"detail": "Host: this server does not answer to that name."}, 400)
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Origin: pages of other sites may not call this server."}, 403)
        if self.token and scope["path"] not in self.public:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self.token.encode()):
                detail = "Authorization: send this server's token, as 'Bearer TOKEN'."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self.names - {""} or (self.exposed and _address(name) is not None)
