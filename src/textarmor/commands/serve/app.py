"""The HTTP protocol, and its limits. No text of a request is ever logged or echoed in an error."""

import asyncio
import hmac
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from textarmor.commands.serve.batcher import Batcher, Overloaded, characters
from textarmor.core.errors import exit_as_error
from textarmor.core.input import Text
from textarmor.tasks.model import Model
from textarmor.tasks.table import task_of
from textarmor.tasks.task import ReplyColumns

MAX_BODY_BYTES = 2_000_000
MAX_TEXTS = 1024
MAX_TEXT_CHARACTERS = 100_000
QUEUE_DEPTH = 256  # requests
_LOCAL_NAMES = ("localhost", "::1")
_PROBES: tuple[Text, ...] = ("ready", ("ready", "ready"))
_FORMS: dict[type, str] = {str: "single texts", tuple: "pairs"}
_log = logging.getLogger("uvicorn.error")


def create_app(model: Model, token: str | None = None) -> FastAPI:
    """The application with `/predict` and `/health`. Without a token it answers only loopback."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    batcher = Batcher(partial(_answer, model), QUEUE_DEPTH)
    about_model = {"labels": model.labels, "guarded": model.guarded}
    known_form, first_answers = _probe(model)
    no_answers = {name: list[str]() for name in first_answers}

    async def health(_: Request) -> JSONResponse:
        return JSONResponse({"status": "ok"})

    async def predict(request: Request) -> JSONResponse:
        _check_access(request, token)
        try:
            body = await _read_body(request)
            return await reply(_parse_texts(body))
        except asyncio.CancelledError:  # the server is stopping, and will wait no longer
            raise HTTPException(503, "The server is stopping.") from None

    async def reply(texts: list[Text]) -> JSONResponse:
        try:
            answers = await batcher.ask(texts) if texts else no_answers
            return JSONResponse({**about_model, **answers})
        except Overloaded:
            raise HTTPException(503, "The queue is full.", {"Retry-After": "1"}) from None
        except Exception as error:  # its message may quote the text
            if texts and not await reads(type(texts[0])):
                forms = f"{_FORMS[known_form]}, and not {_FORMS[type(texts[0])]}"
                raise HTTPException(422, f"This model reads {forms}.") from None
            _log.error("The model raised %s.", type(error).__name__)
            raise HTTPException(500, "The model failed on this request.") from None

    async def reads(form: type) -> bool:
        """Whether the model reads this form, single texts or pairs. Only a trial can tell."""
        if form is known_form:
            return True
        with suppress(Exception):
            await batcher.ask([probe for probe in _PROBES if isinstance(probe, form)])
            return True
        return False

    app.add_route("/health", health, ["GET"])
    app.add_route("/predict", predict, ["POST"])
    return app


def _probe(model: Model) -> tuple[type, ReplyColumns]:
    """The form that the model reads (`str`, or else `tuple` for pairs), and its answer to one."""
    single, pair = _PROBES
    try:
        return str, _answer(model, [single])
    except Exception:  # perhaps the user's code
        with suppress(Exception):
            return tuple, _answer(model, [pair])
        raise


def _check_access(request: Request, token: str | None) -> None:
    if token:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode(), token.encode())
        if scheme.lower() != "bearer" or not matches:
            raise HTTPException(401, "A bearer token is needed.", {"WWW-Authenticate": "Bearer"})
        return
    # A web page can point a name of its own at loopback, so no other name is answered.
    host = request.url.hostname or ""
    is_loopback_address = host.startswith("127.") and host.replace(".", "").isdigit()
    if not (is_loopback_address or host in _LOCAL_NAMES):
        raise HTTPException(403, "Without a token, only requests to localhost are answered.")


async def _read_body(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"A request may have {MAX_BODY_BYTES:,} bytes.")
    except ClientDisconnect:
        _log.info("A connection ended before its request was whole.")
        raise HTTPException(400, "The request is not whole.") from None
    return body


def _parse_texts(body: bytearray) -> list[Text]:
    try:
        texts = json.loads(body)["texts"]
    except ValueError, LookupError, TypeError, RecursionError:
        texts = None
    if not isinstance(texts, list) or not (_are_strings(texts) or all(map(_is_pair, texts))):
        raise HTTPException(
            422,
            'Send JSON of the form {"texts": ["..."]}, or {"texts": [["...", "..."]]} for pairs.',
        )
    if len(texts) > MAX_TEXTS or any(characters(text) > MAX_TEXT_CHARACTERS for text in texts):
        raise HTTPException(
            413, f"The limit is {MAX_TEXTS:,} texts of {MAX_TEXT_CHARACTERS:,} characters."
        )
    if _are_strings(texts):
        return list(map(_without_surrogates, texts))
    return [tuple(map(_without_surrogates, pair)) for pair in texts]


def _are_strings(items: list[object]) -> bool:
    return all(isinstance(item, str) for item in items)


def _is_pair(item: object) -> bool:
    return isinstance(item, list) and len(item) == 2 and _are_strings(item)


def _without_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()


@exit_as_error()
def _answer(model: Model, texts: Sequence[Text]) -> ReplyColumns:
    """A batch may join requests of single texts and of pairs, which no model takes together."""
    columns: ReplyColumns = {}
    for _, alike in groupby(texts, type):
        for name, values in task_of(model).reply(model, list(alike)).items():
            columns.setdefault(name, []).extend(values)
    return columns
