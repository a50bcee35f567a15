"""The HTTP endpoints, /webhook and /healthz. GitHub never resends a delivery, so 202 means that it is stored."""

import asyncio
import hmac
import logging
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from govbot.app.lease import Lease
from govbot.app.logs import log
from govbot.app.queue import TaskQueue
from govbot.app.tasks import MalformedDelivery, task_of
from govbot.base.limits import MIB

_MAX_BODY = 25 * MIB
_READ_SECONDS = 30
_DATABASE_SECONDS = 8  # GitHub hangs up after 10


class _Refusal(Exception):
    """A delivery is answered with this HTTP error."""

    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


def web_app(secret: bytes, queue: TaskQueue, lease: Lease) -> Starlette:
    async def webhook(request: Request) -> JSONResponse:
        event, delivery = (request.headers.get(name, "")[:100] for name in ("x-github-event", "x-github-delivery"))
        try:
            body = await _signed_body(request, secret)
            stored = await _store(lambda: _accept(queue, event, body, delivery))
        except _Refusal as refusal:
            log("refused", logging.WARNING, delivery=delivery, status=refusal.status, cause=refusal.reason)
            return JSONResponse({"error": refusal.reason}, refusal.status)
        return JSONResponse({"queued": stored}, 202 if stored else 200)

    def health() -> dict[str, object]:
        return {"status": "ok", "workers": len(lease.alive()), "queue": queue.counts()}

    async def healthz(_: Request) -> JSONResponse:
        with suppress(TimeoutError, SQLAlchemyError):
            if lease.held:
                return JSONResponse(await asyncio.wait_for(asyncio.to_thread(health), _DATABASE_SECONDS))
        return JSONResponse({"status": "no database"}, 503)

    return Starlette(routes=[Route("/webhook", webhook, methods=["POST"]), Route("/healthz", healthz)])


async def _signed_body(request: Request, secret: bytes) -> bytes:
    """The request's body, once its size and its signature have been checked."""
    too_large = _Refusal(413, "The body is over 25 MB.")
    if int(request.headers.get("content-length", 0)) > _MAX_BODY:
        raise too_large
    body, digest = bytearray(), hmac.new(secret, digestmod="sha256")
    try:
        async with asyncio.timeout(_READ_SECONDS):
            async for chunk in request.stream():
                body += chunk
                digest.update(chunk)
                if len(body) > _MAX_BODY:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise _Refusal(408, "The body did not arrive.") from None
    given = request.headers.get("x-hub-signature-256", "")
    if not hmac.compare_digest(given.encode(), f"sha256={digest.hexdigest()}".encode()):
        raise _Refusal(401, "The signature is missing or wrong. GOVBOT_WEBHOOK_SECRET must be the webhook's secret.")
    return bytes(body)


async def _store(accept: Callable[[], bool]) -> bool:
    try:
        return await asyncio.wait_for(asyncio.to_thread(accept), _DATABASE_SECONDS)
    except MalformedDelivery:
        raise _Refusal(400, "The body is not the JSON that GitHub sends an App for this event.") from None
    except (TimeoutError, SQLAlchemyError):
        raise _Refusal(503, "The database did not store the delivery. Redeliver it.") from None


def _accept(queue: TaskQueue, event: str, body: bytes, delivery: str) -> bool:
    """Queues the delivery's task. Returns whether it had one."""
    if task := task_of(event, body, delivery):
        queue.add(task)
        log("accepted", delivery=delivery, github_event=event, repository=task.repository)
    return task is not None
