"""Where a request goes: the forms of a model's URL, and the proxy on the way."""

import ipaddress
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import LocationValueError
from urllib3.util import Url, parse_url

from textarmor.core.errors import InputError


@dataclass(frozen=True)
class Address:
    """A model's endpoint."""

    url: Url = field(repr=False)
    """The whole URL. Its query may hold a key."""
    root: str
    """The path that the server's routes start from."""

    @classmethod
    def parse(cls, source: str, route: str) -> Self:
        """The endpoint with this route, from the server's root, its `/v1` or the whole path."""
        url = checked_url(source)
        path = (url.path or "").rstrip("/")
        ending = route.removeprefix("/v1")
        if ending and path.endswith(ending):
            return cls(url, path.removesuffix(ending).removesuffix("/v1"))
        root = path.removesuffix("/v1")
        if not route and root == path:
            return cls(url, root)
        return cls(url._replace(path=root + route), root)

    @property
    def name(self) -> str:
        """What results and messages call it."""
        return f"{self.url.scheme}://{self.url.netloc}{self.root}"

    @property
    def is_loopback(self) -> bool:
        """Whether it is on this machine."""
        host = (self.url.host or "").strip("[]")
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def sibling(self, route: str) -> Url:
        """Another route of the same server."""
        return self.url._replace(path=self.root + route)

    def connections(self, count: int) -> urllib3.PoolManager:
        """At most `count` connections, through the environment's proxy unless this is loopback."""
        proxies = getproxies()
        proxy = proxies.get(self.url.scheme or "") or proxies.get("all")
        if not proxy or self.is_loopback or proxy_bypass(self.url.netloc or ""):
            return urllib3.PoolManager(maxsize=count, block=True)
        try:
            url = parse_url(proxy if "://" in proxy else f"http://{proxy}")
            login = urllib3.make_headers(proxy_basic_auth=unquote(url.auth) if url.auth else None)
            return urllib3.ProxyManager(url.url, proxy_headers=login, maxsize=count, block=True)
        except LocationValueError:
            raise InputError(
                "The environment's proxy is not an http:// or https:// URL. Mend it, or add "
                f"{self.url.host} to NO_PROXY."
            ) from None


def checked_url(source: str) -> Url:
    """The URL's parts. A message never quotes it, since it may hold a secret."""
    try:
        url = parse_url(source)
    except LocationValueError:
        raise InputError("The model's URL has a malformed host or port.") from None
    if url.auth or not url.host:
        raise InputError(
            "A model's URL needs a host, and no password. A key goes in TEXTARMOR_TOKEN."
        )
    return url
