"""Settings: flags first, then `MICHIBAN_*` variables, then `michiban.yaml`."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from connector.settings import ConnectorSettings, HttpUrl
from engine.documents import load_document
from engine.errors import InputError

DEFAULT_FILE = Path("michiban.yaml")
_PATHS = ("area", "state", "profiles", "broker_ca", "mqtt_ca")
_FILE_ONLY = ("routes", "modules", "callback_destinations")

_Path = Annotated[Path, Field(strict=False)]


class Settings(ConnectorSettings):
    area: _Path | None = None
    valhalla: HttpUrl | None = None
    state: _Path = Path("michiban-state")
    profiles: _Path | None = None
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    requests_per_minute: Annotated[int, Field(ge=1, le=10**9)] = 30_000
    callback_destinations: list[HttpUrl] = []
    log_retention_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    modules: dict[str, dict[str, Any]] = {}

    def fact_sections(self) -> dict[str, dict[str, Any]]:
        """What each fact module is opened with."""
        return self.modules | {"geo": {"area": self.area, "valhalla": self.valhalla}}


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Merge the three sources. A flag that is None was not given."""
    values = _from_file(config)
    origins = {}
    for name in Settings.model_fields.keys() - _FILE_ONLY:
        variable = f"MICHIBAN_{name.upper()}"
        if flags.get(name) is not None:
            values[name], origins[name] = flags[name], f"--{name.replace('_', '-')}"
        elif os.environ.get(variable):
            values[name], origins[name] = os.environ[variable], variable
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        causes = (
            f"{origins[str(item['loc'][0])]}: {item['msg'].removeprefix('Value error, ')}"
            for item in error.errors()
        )
        raise InputError("\n".join(causes)) from None


def _from_file(path: Path | None) -> dict[str, Any]:
    if path is None and (named := os.environ.get("MICHIBAN_CONFIG")):
        path = Path(named)
    if path is None and not DEFAULT_FILE.exists():
        return {}
    path = path or DEFAULT_FILE
    document = load_document(path)
    if document.data is None:
        return {}
    settings = document.validate(Settings)
    values = {name: getattr(settings, name) for name in settings.model_fields_set}
    for name in _PATHS:
        # A path in the file means the same from wherever the command is run.
        if values.get(name):
            values[name] = path.parent / values[name].expanduser()
    return values
