"""The routes of the server."""

import asyncio
import logging
from concurrent.futures import Executor
from contextlib import suppress
from http import HTTPStatus
from importlib.metadata import distributions
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nematus.config.serving import ServerOptions
from nematus.errors import NematusError
from nematus.serving.requests import Refusal, too_large
from nematus.serving.service import Service

logger = logging.getLogger(__name__)

# A stalled client must hold neither a place in the queue nor the shutdown for ever.
BODY_SECONDS = 30
# A body over the limit is read for this long, and dropped: a client that is still sending would not
# hear the answer.
_EXCESS_SECONDS = 1

_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
}


def _error(cause: str, status: int, headers: Any = None) -> JSONResponse:
    logger.debug("Answered %d: %s", status, cause)
    return JSONResponse({"status": "error", "data": [], "message": cause}, status, headers)


async def _read_body(request: Request, largest: int) -> bytes:
    body, parts = bytearray(), request.stream()
    declared = int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while max(declared, len(body)) <= largest:
                if (part := await anext(parts, None)) is None:
                    return bytes(body)
                body += part
    except TimeoutError, ClientDisconnect:
        cause = f"the body did not arrive within {BODY_SECONDS} seconds"
        raise Refusal(cause, HTTPStatus.REQUEST_TIMEOUT) from None
    with suppress(TimeoutError, ClientDisconnect):
        async with asyncio.timeout(_EXCESS_SECONDS):
            async for _ in parts:
                pass
    raise too_large(f"the body is over the limit of {largest:,} bytes")


def _add_page_file(application: FastAPI, route: str, name: str, kind: str) -> None:
    content = files(__package__).joinpath("page", name).read_bytes()

    @application.get(route)
    async def page_file() -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=kind)


def create_application(service: Service, options: ServerOptions, threads: Executor) -> FastAPI:
    # Without a schema there are no documentation pages, which would load scripts from elsewhere.
    application = FastAPI(openapi_url=None)
    version = next((each.version for each in distributions(name="nematus")), "unknown")
    in_progress = 0

    @application.exception_handler(HTTPException)
    async def wrong_route(_: Request, error: HTTPException) -> JSONResponse:
        cause = f"{error.detail}; there are POST /translate, GET /status and a page at /"
        return _error(cause, error.status_code, error.headers)

    @application.get("/status")
    async def status() -> JSONResponse:
        return JSONResponse(
            {"status": "ok", "models": options.models, "version": version, "service": "nematus"}
        )

    @application.get("/model")
    async def model() -> JSONResponse:
        return JSONResponse(service.input_format())

    for route, file in _PAGE.items():
        _add_page_file(application, route, *file)

    async def answer(request: Request) -> JSONResponse:
        on_thread = asyncio.get_running_loop().run_in_executor
        body = await _read_body(request, options.max_body_bytes)
        asked, pending = await on_thread(threads, service.accept, body)
        translations = await asyncio.wrap_future(pending)
        return await on_thread(threads, lambda: JSONResponse(service.answer(asked, translations)))

    @application.post("/translate")
    async def translate(request: Request) -> JSONResponse:
        nonlocal in_progress
        if in_progress >= options.max_queue:
            cause = f"the queue is at its limit of {options.max_queue:,} requests; try again"
            return _error(cause, HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "1"})
        in_progress += 1
        try:
            return await answer(request)
        except Refusal as refusal:
            return _error(str(refusal), refusal.status)
        except MemoryError:
            cause = "out of memory; try shorter segments or a narrower beam"
            return _error(cause, HTTPStatus.SERVICE_UNAVAILABLE)
        except NematusError as error:
            logger.error("%s", error)
            return _error(str(error), HTTPStatus.INTERNAL_SERVER_ERROR)
        finally:
            in_progress -= 1

    return application
