"""Only the workbench's own pages, in a browser on this computer, may talk to it."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        # A browser leaves out the usual port.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def _refusal(self, method: str, headers: Headers) -> str | None:
        # Another name that leads here is how a web page would get round the browser's own rules.
        if (host := headers.get("host")) not in self._hosts:
            return "The workbench answers only at 127.0.0.1 and localhost."
        followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", f"http://{host}") != f"http://{host}" or (
            foreign and not followed_link
        ):
            return "The workbench answers only its own pages."
        if method == "POST" and not headers.get("content-type", "").startswith("application/json"):
            return "The workbench takes only JSON."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-store")
            await send(message)

        refusal = scope["type"] == "http" and self._refusal(scope["method"], Headers(scope=scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(
            scope, receive, with_headers
        )
