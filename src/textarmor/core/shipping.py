"""How an object chooses which of its parts are sent to a cluster's worker."""

from abc import ABC, abstractmethod
from collections.abc import Callable

type Rebuilder = tuple[Callable[..., object], tuple[object, ...]]
"""A function and its arguments, which make the object anew."""


class Shippable(ABC):
    """An object that is made anew on a worker, since it holds caches, secrets or a device."""

    @abstractmethod
    def for_worker(self, device: object) -> Rebuilder:
        """The function and arguments that rebuild the object on a worker.

        `device` is a placeholder. Among the arguments, it arrives as the worker's own device.
        """
