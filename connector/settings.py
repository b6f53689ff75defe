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
    tenant: HeaderValue | None = None
    # The JSON-LD context that the entities' producers use.
    context: HttpUrl | None = None
    # By the profile's names for them: the result attributes of earlier routes.
    requires: dict[str, Term] = {}

    @model_validator(mode="after")
    def _result_is_no_input(self) -> Self:
        if self.attribute in self.inputs:
            raise ValueError(
                f"the result attribute '{self.attribute}' is also an input, "
                "so each result would ask for another decision"
            )
        return self

    @property
    def source(self) -> str:
        """The entities that it takes. Routes on the same entities can build on each other."""
        return ".".join(filter(None, (self.tenant, self.type)))

    @property
    def key(self) -> str:
        """What the route's cases and subscription are filed under."""
        return self.name or f"{self.source}.{self.attribute}"


ROAD_ROUTE = Route(type="RoadRestriction", profile="road_closure")


class ConnectorSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    broker: HttpUrl | None = None
    broker_token: Annotated[HeaderValue | None, Field(repr=False)] = None
    broker_api_key: Annotated[HeaderValue | None, Field(repr=False)] = None
    public_url: HttpUrl | None = None
    secret: Annotated[HeaderValue | None, Field(repr=False)] = None
    routes: Annotated[list[Route], Field(min_length=1)] = [ROAD_ROUTE]
    # Decide and log, but write nothing to the broker beyond the subscriptions.
    shadow: bool = False
    # How often the subscriptions are checked, and the broker is asked for what it never notified.
    watch_seconds: Annotated[float, Field(gt=0)] = 5
    reconcile_seconds: Annotated[float, Field(gt=0)] = 30
