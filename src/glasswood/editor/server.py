"""The editor's server. It listens on loopback alone, and answers only its own page."""

import secrets
import socket
import threading
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, Literal

import msgspec
import uvicorn
from msgspec import Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from glasswood.editor.changes import Change
from glasswood.editor.session import Session, WouldReplace
from glasswood.errors import GlasswoodError

HOST = "127.0.0.1"
ASSETS = {
    "/": ("editor.html", "text/html"),
    "/editor.js": ("editor.js", "text/javascript"),
    "/editor.css": ("editor.css", "text/css"),
}
"""They hold nothing of the table or the model, so they need no token."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
OUT_OF_DATE = "The card had just changed, here or in another tab, so that edit was not made. Make it again."


class Asked(Struct, frozen=True, forbid_unknown_fields=True):
    command: Literal["state", "change", "undo", "redo", "test", "save"]
    version: int = 0
    change: Change | None = None
    name: str = ""
    reason: str = ""
    replace: bool = False


class Editor:
    def __init__(self, session: Session, port: int) -> None:
        self._session = session
        self._lock = threading.Lock()
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise GlasswoodError(f"Cannot listen on port {port}: {error.strerror}. Give another --port.") from None
        self._host = f"{HOST}:{self._socket.getsockname()[1]}"
        self._token = secrets.token_urlsafe(32)
        routes = [Route(path, self._guarded(self._asset)) for path in ASSETS]
        routes.append(Route("/ask", self._guarded(self._ask), methods=["POST"]))
        self._server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="error", lifespan="off"))

    @property
    def address(self) -> str:
        """A browser sends the part after # to no server and no other site."""
        return f"http://{self._host}/#{self._token}"

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    def _guarded(self, answer: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
        async def guarded(request: Request) -> Response:
            own_origin = f"http://{self._host}"
            if request.headers.get("host") != self._host or request.headers.get("origin", own_origin) != own_origin:
                return PlainTextResponse("The editor answers only its own page.", 403)
            return await answer(request)

        return guarded

    async def _asset(self, request: Request) -> Response:
        name, media_type = ASSETS[request.url.path]
        return Response(files("glasswood.editor").joinpath(name).read_bytes(), 200, HEADERS, media_type)

    async def _ask(self, request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get("x-token", "").encode(), self._token.encode()):
            return _json({"error": "Open the address that the editor printed when it last started."}, 403)
        try:
            asked = msgspec.json.decode(await request.body(), type=Asked)
        except msgspec.MsgspecError as error:
            return _json({"error": str(error)}, 400)
        return _json(await run_in_threadpool(self._answer, asked))

    def _answer(self, asked: Asked) -> dict[str, Any]:
        session = self._session
        answer: dict[str, Any] = {}
        with self._lock:
            try:
                if asked.command != "state" and asked.version != session.version:
                    answer["error"] = OUT_OF_DATE
                elif asked.command == "change" and asked.change:
                    session.change(asked.change)
                elif asked.command in ("undo", "redo"):
                    session.step(1 if asked.command == "redo" else -1)
                elif asked.command == "test":
                    answer["lines"] = session.test()
                elif asked.command == "save":
                    saved = session.save(asked.name, asked.reason, may_replace=asked.replace)
                    answer["lines"] = [f"Wrote {path}" for path in saved]
            except WouldReplace as question:
                answer["question"] = str(question)
            except GlasswoodError as error:
                answer["error"] = str(error)
            return answer | {"state": session.state()}


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, HEADERS, "application/json")
