"""HTTP: the page's files, the routes to the API, and the rules on who may ask."""

import json
import re
import socket
from collections.abc import Awaitable, Callable, Generator
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from azero.frontends.web.api import Api
from azero.frontends.web.fields import Json, Stream
from games.errors import UserError

LOOPBACK = "127.0.0.1"
MAX_UPLOAD = 8 << 20
MAX_JSON = 8 * MAX_UPLOAD  # a game is larger as JSON than in its file
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, so that a tunnel works
# Stated here because Windows takes them from its registry, where .js is often plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

Endpoint = Callable[[Request], Awaitable[Response]]


class OwnPageOnly:
    """Refuses what another site makes a browser send, directly (Origin) or by rebinding its name (Host)."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        own = OWN_HOST.fullmatch(host) and headers.get("origin") in (None, f"http://{host}")
        refusal = PlainTextResponse("azero answers only its own page, at localhost", 403)
        await (self.app if own else refusal)(scope, receive, send)


async def _body(request: Request, limit: int) -> bytes:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > limit:
            raise HTTPException(413, f"it is over the limit of {limit >> 20} MB")
    return bytes(data)


async def _json(request: Request) -> Any:
    try:
        body = json.loads(await _body(request, MAX_JSON))
        json.dumps(body, ensure_ascii=False).encode()  # JSON can spell half a character, which is not text
        return body
    except (ValueError, RecursionError):
        raise UserError("the request is not JSON") from None


def _answering(method: Callable[[Json], Json]) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(method, await _json(request)))

    return endpoint


def _streaming(method: Callable[[Json], Stream], stopping: Callable[[], bool]) -> Endpoint:
    """One JSON object a line, and last `done` or an `error`. The work stops when the page stops listening."""

    def lines(body: Json) -> Generator[str, None, None]:
        try:
            for update in method(body):
                if stopping():
                    raise UserError("the server has been stopped")
                yield json.dumps(update) + "\n"
            yield json.dumps({"done": True}) + "\n"
        except (UserError, OSError) as error:
            yield json.dumps({"error": str(error)}) + "\n"

    async def endpoint(request: Request) -> Response:
        work = lines(await _json(request))
        return StreamingResponse(
            work, media_type="application/x-ndjson", background=BackgroundTask(work.close)
        )

    return endpoint


def _file_route(name: str, content: bytes) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, headers=PAGE_HEADERS, media_type=MEDIA_TYPES[PurePath(name).suffix])

    return Route("/" + name.removesuffix("index.html"), endpoint)


def make_app(api: Api, stopping: Callable[[], bool]) -> Starlette:
    def sources(request: Request) -> Response:
        return JSONResponse(api.sources())

    async def upload(request: Request) -> Response:
        data = await _body(request, MAX_UPLOAD)
        return JSONResponse(await run_in_threadpool(api.open, data, request.query_params))

    async def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error).encode(errors="replace"), 400)

    answered = api.prepare, api.new, api.position, api.preview, api.save
    posted = {
        "open": upload,
        **{method.__name__: _answering(method) for method in answered},
        **{method.__name__: _streaming(method, stopping) for method in (api.think, api.review)},
    }
    page = [
        each
        for each in (files(__package__) / "static").iterdir()
        if PurePath(each.name).suffix in MEDIA_TYPES
    ]
    return Starlette(
        routes=[
            Route("/api/sources", sources),
            *(Route(f"/api/{name}", endpoint, methods=["POST"]) for name, endpoint in posted.items()),
            *(_file_route(each.name, each.read_bytes()) for each in page),
        ],
        middleware=[Middleware(OwnPageOnly)],
        exception_handlers=dict.fromkeys((UserError, OSError, ClientDisconnect), refuse),
    )


def listen(port: int) -> socket.socket:
    """A socket on loopback; port 0 is any free one. Browsers may connect before `make_server` runs on it."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise OSError(
            f"cannot listen on port {port}; choose another with port=N, or any with port=0"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply can wait 40 ms
    return listener


def address_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


def make_server(api: Api) -> uvicorn.Server:
    """`make_server(api).run([listener])` serves until Ctrl-C, which ends any search too."""
    app = make_app(api, stopping=lambda: server.should_exit)
    server: uvicorn.Server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
    )
    return server
