"""A hosted model's key: where it comes from, and keeping it out of messages."""

import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl

from textarmor.core.errors import InputError
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.options import HostedOptions

TOKEN = "TEXTARMOR_TOKEN"
_SHORTEST_SECRET = 8  # a shorter string may be in a reply by chance


@dataclass(frozen=True)
class Credentials:
    """The secrets that a request carries."""

    variable: str
    key: str = field(repr=False)
    query: str = field(repr=False)

    @classmethod
    def read(cls, address: Address, options: HostedOptions) -> Self:
        """The key in the named variable, if it is safe to send to this address."""
        variable = options.key_env or TOKEN
        key = os.environ.get(variable, "").strip()
        if options.key_env and not key:  # not quoted, since it may be the key itself
            raise InputError(
                "The variable that --key-env names is not set. Export the key, and give the "
                "variable's name."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} may hold only printable ASCII characters.")
        exposed = address.url.scheme == "http" and not address.is_loopback
        if key and exposed and not options.allow_plain_http:
            raise InputError(
                f"The key in {variable} would go unencrypted to {address.name}. Use https, "
                "or give --allow-plain-http on a network that you trust."
            )
        return cls(variable, key, address.url.query or "")

    @property
    def headers(self) -> dict[str, str]:
        """The request headers that carry the key."""
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def appear_in(self, text: str) -> bool:
        """Whether the text repeats the key or the URL's query."""
        secrets = (self.key, self.query)
        return any(secret in text for secret in secrets if len(secret) >= _SHORTEST_SECRET)

    def redact(self, text: str) -> str:
        """The text without the key, the URL's query or a value in that query."""
        values = [value for _, value in parse_qsl(self.query)]
        for secret in filter(None, (self.key, self.query, *values)):
            text = text.replace(secret, "***")
        return text
