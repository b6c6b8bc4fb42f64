"""A model behind HTTP, which speaks the protocol of `serve`."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import urllib3

from textarmor.core.errors import InputError, Unreachable, listing
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.core.verdicts import VERDICTS
from textarmor.data.labels import label_key
from textarmor.models.adapters.answers import checked_probabilities, decided, guess_classes
from textarmor.models.options import ModelOptions
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Model

TOKEN = "TEXTARMOR_TOKEN"
_BATCH = 64
_TOO_LARGE = 413
TIMEOUT = urllib3.Timeout(connect=10, read=120)
RETRIES = urllib3.Retry(
    total=5,
    backoff_factor=0.25,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,  # asking again changes nothing on the server
    retry_after_max=120,
    raise_on_status=False,
)


def open_served(source: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The model behind a URL. One that names no classes is taken to have the `known` ones."""
    return ServedModel(source, options.label_names or None, known)


class ServedModel(Classifier, Shippable):
    def __init__(self, url: str, labels: Sequence[str] | None, known: Sequence[str]) -> None:
        parts = urlsplit(url)
        if "@" in parts.netloc or not parts.hostname:
            raise InputError(
                f"A model's URL needs a host, and no password. A token goes in {TOKEN}."
            )
        path = parts.path.rstrip("/").removesuffix("/predict")
        self.name = f"{parts.scheme}://{parts.netloc}{path}"  # a query may hold a key
        self.url = parts._replace(path=f"{path}/predict").geturl()
        token = os.environ.get(TOKEN, "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError(f"{TOKEN} may hold only printable ASCII characters.")
        self._secrets = [secret for secret in (token, parts.query) if secret]
        self._pool = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {token}"} if token else {}
        )
        self._batch = _BATCH
        try:
            first = self._post(["hello there"]) or {}
        except Unreachable as error:
            raise InputError(str(error)) from None
        names = first.get("labels") or labels
        if not isinstance(names, list):
            names = guess_classes(self.name, self._answers(first, 1), known)
        self.labels = tuple(map(str, names))
        self.own_labels = self.labels
        """Its answers keep these names if the user renames its classes."""
        self.guarded = bool(first.get("guarded", first.get("verdicts")))
        self._read(first, 1)

    def for_worker(self, device: object) -> Rebuilder:
        """The token stays here. A worker has its own."""
        return _reconnect, (self.url, list(self.own_labels), self.labels, self.threshold)

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        parts, done = [], 0
        while batch := texts[done : done + self._batch]:
            if (reply := self._post(batch)) is not None:
                parts.append(self._read(reply, len(batch)))
                done += len(batch)
            elif len(batch) > 1:
                self._batch = len(batch) // 2
            else:
                self._batch = _BATCH  # this text was to blame, and not the batch
                raise InputError(f"{self.name} refuses a text of {len(batch[0]):,} characters.")
        return Predictions.joined(parts)

    def _post(self, texts: Sequence[str]) -> dict[str, Any] | None:
        """None if the request is too large. A redirect could leak the token, so none is taken."""
        try:
            reply = self._pool.request(
                "POST",
                self.url,
                json={"texts": list(texts)},
                timeout=TIMEOUT,
                retries=RETRIES,
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            reason = type(getattr(error, "reason", None) or error).__name__
            raise Unreachable(f"{self.name} does not answer ({reason})") from None
        if reply.status == _TOO_LARGE:
            return None
        if reply.status in (401, 403):
            raise Unreachable(
                f"{self.name} refuses access ({reply.status}). Set its token in {TOKEN}"
            )
        if reply.status != 200:
            blames_text = reply.status in (400, 422, 500)
            failure = InputError if blames_text else Unreachable
            raise failure(f"{self.name} answered POST /predict with status {reply.status}")
        try:
            return dict(reply.json())
        except ValueError, TypeError:
            raise InputError(f"{self.name} did not answer with a JSON object.") from None

    def _answers(self, reply: dict[str, Any], count: int) -> list[str]:
        if not isinstance(found := reply.get("predictions"), list) or len(found) != count:
            raise InputError(f"{self.name} must answer with one of “predictions” for each text.")
        return [str(answer) for answer in found]

    def _read(self, reply: dict[str, Any], count: int) -> Predictions:
        try:
            return self._parse(reply, count)
        except InputError:  # the message may quote the reply, and the reply the request
            if any(secret in str(reply) for secret in self._secrets):
                raise InputError(f"{self.name} answered with its request's credentials.") from None
            raise

    def _classes(self, reply: dict[str, Any]) -> list[str]:
        """The model's classes in this reply's order."""
        if not isinstance(given := reply.get("labels"), list) or not given:
            return list(self.own_labels)
        names = list(map(str, given))
        if sorted(map(label_key, names)) != sorted(map(label_key, self.own_labels)):
            raise InputError(
                f"{self.name} first had the classes {listing(self.own_labels)}, and now has "
                f"{listing(names)}. Serve one model at this address."
            )
        return names

    def _parse(self, reply: dict[str, Any], count: int) -> Predictions:
        names = self._classes(reply)
        places = decided(self.name, names, self.own_labels)  # of the reply's classes among ours
        decisions = None
        if "predictions" in reply or not reply.get("probabilities"):
            decisions = places[decided(self.name, self._answers(reply, count), names)]
        if given := reply.get("probabilities"):
            chances = checked_probabilities(self.name, given, count, len(names))
            chances = chances[:, np.argsort(places)]
        else:
            chances = np.eye(len(names))[decisions]
        found = Predictions.of(chances, decisions)
        if verdicts := reply.get("verdicts"):
            if len(verdicts) != count or any(v not in (*VERDICTS, None) for v in verdicts):
                raise InputError(f"{self.name} must give each text one of {', '.join(VERDICTS)}.")
            found.verdicts[:] = [VERDICTS.index(verdict or VERDICTS[0]) for verdict in verdicts]
        return found


def _reconnect(
    url: str, own_labels: list[str], labels: tuple[str, ...], threshold: tuple[int, float] | None
) -> ServedModel:
    model = ServedModel(url, own_labels, ())
    model.labels = labels
    model.threshold = threshold
    return model
