"""The base of every record that is saved."""

from pydantic import BaseModel, ConfigDict, Field

Interval = tuple[float, float]


class Record(BaseModel):
    """Typed, frozen fields that JSON can hold."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


class Figures(Record):
    """A record of measurements."""

    intervals: dict[str, Interval] = Field(default={}, repr=False)
    """The 95% interval of each figure that has one, under that figure's name."""
