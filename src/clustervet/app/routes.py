"""The addresses that the page calls."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route

from clustervet.app import downloads, views
from clustervet.app.explorer import Explorer
from clustervet.app.files import EXAMPLES, File, TooLarge, example_file, received
from clustervet.app.state import State
from clustervet.app.working import Work
from clustervet.errors import InputError
from clustervet.files.limits import MAX_UNPACKED

_MOST_STATE_BYTES = 16 * 1024**2
_Endpoint = Callable[[Request], Awaitable[Response]]


def application(explorer: Explorer, token: str, first: str | None) -> Starlette:
    """`first` is the file that a new tab opens."""

    async def shell(_: Request) -> Response:
        return HTMLResponse(views.shell(token, first))

    async def upload(request: Request) -> Response:
        # Only a label: it never names a place on disk.
        name = PureWindowsPath(request.query_params.get("name", "")).name or "table"
        file = File(name, await received(request, MAX_UNPACKED))
        return JSONResponse({"file": explorer.files.add(file)})

    async def view(request: Request) -> Response:
        state, sent = await _sent(request)
        work = Work(lambda: views.answer(explorer, state, sent.get("changes", [])))

        async def lines() -> AsyncIterator[str]:
            try:
                async for line in work.progress(request):
                    yield line
                yield json.dumps(work.result())
            except InputError as error:
                yield json.dumps({"error": str(error)})

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    def finder(found: Callable[[Explorer, State, str], str]) -> _Endpoint:
        async def endpoint(request: Request) -> Response:
            state, sent = await _sent(request)
            work = Work(lambda: found(explorer, state, str(sent.get("find", ""))))
            return HTMLResponse(await work.awaited(request))

        return endpoint

    def example(name: str) -> _Endpoint:
        async def endpoint(request: Request) -> Response:
            file = explorer.files.add(await Work(lambda: example_file(name)).awaited(request))
            return JSONResponse({"table": {"file": file}, "settings": EXAMPLES[name].settings})

        return endpoint

    def download(kind: str) -> _Endpoint:
        async def endpoint(request: Request) -> Response:
            state, _ = await _sent(request)
            work = Work(lambda: downloads.written(kind, explorer, state))
            name, content, notes = await work.awaited(request)
            saved_as = f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
            headers = {"Content-Disposition": saved_as, "Notes": json.dumps(notes)}
            return Response(content, 200, headers, "application/octet-stream")

        return endpoint

    posts = {
        "files": upload,
        "view": view,
        "report": finder(lambda explorer, state, _: views.report(explorer, state)),
        "columns": finder(views.columns),
        "rows": finder(views.rows),
    }
    posts |= {f"examples/{name}": example(name) for name in EXAMPLES}
    posts |= {f"download/{kind}": download(kind) for kind in downloads.KINDS}
    routes = [
        Route("/", shell),
        *(
            Route(f"/static/{name}", Response(text, media_type=kind))
            for name, kind, text in views.assets()
        ),
        *(Route(f"/{path}", endpoint, methods=["POST"]) for path, endpoint in posts.items()),
    ]
    return Starlette(
        routes=routes, exception_handlers={InputError: _refused, ClientDisconnect: _refused}
    )


async def _sent(request: Request) -> tuple[State, dict[str, Any]]:
    body = await received(request, _MOST_STATE_BYTES)
    try:
        sent = json.loads(body)
        return State.of(sent["state"]), sent
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"The request is not one of the app's: {error}") from None


def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, TooLarge):
        # Otherwise the server would go on to read the rest.
        return PlainTextResponse(str(error), 413, {"Connection": "close"})
    return PlainTextResponse(str(error), 400)
