"""The connector's settings."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    plain = url.isprintable() and " " not in url
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not plain:
        raise ValueError("must be an http or https URL, such as http://localhost:1026")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("must not hold a user name, a query or a fragment")
    return url.rstrip("/")


def _header_value(value: str) -> str:
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("must be ASCII without spaces, since it is sent as an HTTP header")
    return value


def _term(name: str) -> str:
    if not re.fullmatch(r"""[^\s<>"'=;,]+""", name):
        raise ValueError("must be an NGSI-LD name, without spaces or any of < > \" ' = ; ,")
    return name


HttpUrl = Annotated[str, AfterValidator(_http_url)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
Term = Annotated[str, AfterValidator(_term)]

ROAD_INPUTS = (
    "description",
    "restrictionStatus",
    "statusLabel",
    "regulationCategory",
    "validFrom",
    "validTo",
    "location",
    "roadName",
)


class Route(BaseModel):
    """Sends one entity type to one profile."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    type: Term
    profile: str
    inputs: Annotated[list[Term], Field(min_length=1)] = list(ROAD_INPUTS)
    attribute: Term = "triage"
    name: Term | None = None
    trusted: bool = False

    @model_validator(mode="after")
    def _result_is_no_input(self) -> Self:
        if self.attribute in self.inputs:
            raise ValueError(
                f"the result attribute '{self.attribute}' is also an input, "
                "so each result would ask for another decision"
            )
        return self

    @property
    def key(self) -> str:
        """What the route's cases and subscription are filed under."""
        return self.name or f"{self.type}.{self.attribute}"


ROAD_ROUTE = Route(type="RoadRestriction", profile="road_closure")
