"""The HTTP client that every wire format shares."""

import json
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import batched

import urllib3
from pydantic import BaseModel, ValidationError
from urllib3.exceptions import ConnectTimeoutError, HTTPError
from urllib3.util import Url

from textarmor.core.errors import InputError, Unreachable
from textarmor.core.input import Text
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.adapters.hosted.credentials import Credentials
from textarmor.models.adapters.hosted.retries import Retrier
from textarmor.models.meter import run_meter
from textarmor.models.options import HostedOptions

PROBE = "hello there"
"""The text that a model is first asked, to learn its classes and check its format."""
DEFAULT_API = "textarmor"
TIMEOUT = urllib3.Timeout(connect=10, read=120)
_BATCH_LIMIT = 64

type Body = Mapping[str, object]

_batch_size: ContextVar[int] = ContextVar("batch_size", default=1)
"""The texts in the request that this thread is making. A probe holds one."""
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
"""In a thread of `in_batches`: set once nobody waits for its answer."""


class Rejected(InputError):
    """The server will not take this request, though it may take others."""


class TooLarge(Rejected):
    """The request holds too many texts, or too long a text."""


class Refused(Unreachable):
    """The address or the key does not work. At the first request, that is bad input."""


class Client(Shippable):
    """Sends requests to one endpoint. It follows no redirect, which could leak the key."""

    def __init__(
        self, address: Address, options: HostedOptions, batch_limit: int = _BATCH_LIMIT
    ) -> None:
        self.address = address
        self.name = address.name
        self.batch_limit = batch_limit
        """The most texts in a request. It falls when the server answers 413."""
        self._options = HostedOptions.of(options)
        self._credentials = Credentials.read(address, options)
        self._connections = address.connections(options.concurrency)
        self._retrier = Retrier()
        self._answered_body: Body | None = None

    def for_worker(self, device: object) -> Rebuilder:
        """The key stays here. A worker reads its own."""
        return Client, (self.address, self._options, self.batch_limit)

    def get[Reply: BaseModel](self, route: str, shape: type[Reply]) -> Reply:
        """What the server says at another of its routes."""
        return self._exchange(self.address.sibling(route), None, shape)

    def post[Reply: BaseModel](self, body: Body, shape: type[Reply]) -> Reply:
        """The endpoint's reply, which must have this shape."""
        reply = self._exchange(self.address.url, body, shape)
        self._answered_body = self._answered_body or body
        return reply

    def in_batches[Result](
        self, ask: Callable[[Sequence[Text]], Result], texts: Sequence[Text]
    ) -> list[Result]:
        """`ask` of each batch, in order. Even a few texts are shared among several requests."""
        concurrency = self._options.concurrency
        size = min(self.batch_limit, math.ceil(len(texts) / concurrency))
        run_meter().require(len(texts))
        if size == len(texts) or _abandoned.get():  # a thread starts no threads of its own
            return self._within_limit(ask, texts)
        return self._in_threads(ask, list(batched(texts, size, strict=False)))

    def _in_threads[Result](
        self, ask: Callable[[Sequence[Text]], Result], batches: Sequence[Sequence[Text]]
    ) -> list[Result]:
        """After a failure or an interruption, nothing more is sent and no retry is waited for."""
        threads = ThreadPoolExecutor(self._options.concurrency)
        abandoned = threading.Event()
        waits = True  # for the requests in flight, whose answers are paid for
        try:
            with _abandoned.set(abandoned):
                futures = [
                    threads.submit(copy_context().run, self._within_limit, ask, batch)
                    for batch in batches
                ]
            return [result for future in futures for result in future.result()]
        except KeyboardInterrupt:
            waits = False
            raise
        finally:
            abandoned.set()
            threads.shutdown(wait=waits, cancel_futures=True)

    def checked[Reply: BaseModel](self, content: object, shape: type[Reply]) -> Reply:
        """A reply or a part of one, which must have this shape."""
        try:
            return shape.model_validate(content)
        except ValidationError as error:
            raise self.wrong_shape(_first_problem(error)) from None

    def wrong_shape(self, problem: str) -> InputError:
        """The error for a reply that is not of this format."""
        return InputError(f"{self.name} answered in another format ({problem}). {self._advice}")

    @property
    def _advice(self) -> str:
        api = self._options.api or DEFAULT_API
        return f"Check the URL, and that the server speaks {api}; --api names other formats."

    def _within_limit[Result](
        self, ask: Callable[[Sequence[Text]], Result], texts: Sequence[Text]
    ) -> list[Result]:
        """A batch that is too large is halved. The limit falls unless one text was to blame."""
        if len(texts) > self.batch_limit:
            return self._in_turn(ask, texts, self.batch_limit)
        try:
            with _batch_size.set(len(texts)):
                return [ask(texts)]
        except TooLarge:
            if len(texts) == 1:
                raise
        half = math.ceil(len(texts) / 2)
        results = self._in_turn(ask, texts, half)
        self.batch_limit = min(self.batch_limit, half)
        return results

    def _in_turn[Result](
        self, ask: Callable[[Sequence[Text]], Result], texts: Sequence[Text], size: int
    ) -> list[Result]:
        batches = batched(texts, size, strict=False)
        return [result for batch in batches for result in self._within_limit(ask, batch)]

    def _exchange[Reply: BaseModel](self, url: Url, body: Body | None, shape: type[Reply]) -> Reply:
        try:
            request = partial(self._send, url, body, 0 if body is None else _batch_size.get())
            response = self._retrier.send(request, _abandoned.get() or threading.Event())
        except HTTPError as error:  # its message holds the URL's query
            raise Refused(f"{self.name} does not answer ({type(error).__name__})") from None
        if response.status != 200:
            raise self._failure(url, response)
        try:
            content = response.json()
        except ValueError:
            raise self.wrong_shape("it is not JSON") from None
        if self._credentials.appear_in(str(content)):
            raise InputError(f"{self.name} answered with its request's credentials.")
        return self.checked(content, shape)

    def _send(self, url: Url, body: Body | None, texts: int) -> urllib3.BaseHTTPResponse:
        """Each try counts against the cap, unless no connection was made."""
        run_meter().spend(texts)
        try:
            return self._request(url, body)
        except ConnectTimeoutError:
            run_meter().spend(-texts)
            raise

    def _request(self, url: Url, body: Body | None) -> urllib3.BaseHTTPResponse:
        return self._connections.request(
            "GET" if body is None else "POST",
            url.url,
            body=None if body is None else json.dumps(body).encode(),
            headers={"Content-Type": "application/json", **self._credentials.headers},
            timeout=TIMEOUT,
            retries=False,
            redirect=False,
        )

    def _failure(self, url: Url, response: urllib3.BaseHTTPResponse) -> Exception:
        """An `Unreachable` ends the run. Any other error belongs to the request's texts."""
        status = response.status
        if status in (401, 403):  # the body is not quoted, since it may hold part of the key
            return Refused(
                f"{self.name} refuses access ({status}). Set a valid key in "
                f"{self._credentials.variable}, or name another variable with --key-env"
            )
        facts = f"{self.name} answered {url.path or '/'} with status {status}{self._why(response)}"
        if status == 413:
            return TooLarge(f"{facts}. A text is too long for it.")
        if status in (400, 422):
            return Rejected(f"{facts}." if self._answered_body else f"{facts}. {self._advice}")
        if status in (424, 500) and self._still_answers():
            return RuntimeError(f"{facts}, though it answers other texts")
        if status in (408, 424, 429, 500) or status > 501:  # 501 is a route that it lacks
            return Unreachable(facts)
        return Refused(f"{facts}. {self._advice.removesuffix('.')}")

    def _why(self, response: urllib3.BaseHTTPResponse) -> str:
        """The server's own explanation, on one line and without secrets."""
        try:
            explanation = response.json()
        except ValueError:
            return ""
        return f" ({self._credentials.redact(repr(explanation))[:400]})" if explanation else ""

    def _still_answers(self) -> bool:
        if self._answered_body is None:
            return False
        try:
            return self._send(self.address.url, self._answered_body, 1).status == 200
        except HTTPError:
            return False


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    fields = [part for part in problem["loc"] if isinstance(part, str) and part.isidentifier()]
    what = "is missing" if problem["type"] == "missing" else "has the wrong type"
    return f"“{'.'.join(fields[:3])[:60]}” {what}" if fields else f"the JSON value {what}"
