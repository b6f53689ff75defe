"""The operational log, on stderr: text for people, or one JSON object a line."""

import json
import logging
import socket
import traceback
from datetime import UTC, datetime
from typing import Literal

from engine.clock import format_time

type LogFormat = Literal["text", "json"]

_PACKAGES = ("engine", "facts_geo", "casework", "connector", "michiban")


class JsonLines(logging.Formatter):
    """Every line has every key."""

    def __init__(self) -> None:
        super().__init__()
        self._host = socket.gethostname()

    def format(self, record: logging.LogRecord) -> str:
        kind, _, trace = record.exc_info or (None, None, None)
        line = {
            "time": format_time(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "host": self._host,
            "pid": record.process,
            # Without the exception's message, which may quote a report.
            "error": kind.__name__ if kind else None,
            "stack": "".join(traceback.format_tb(trace)) if trace else None,
        }
        # ASCII, so that neither the locale nor a Unicode line separator can break a line.
        return json.dumps(line)


def start_logging(level: int, log_format: LogFormat = "text") -> None:
    handler = logging.StreamHandler()
    if log_format == "json":
        handler.setFormatter(JsonLines())
        logging.captureWarnings(True)
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(level)
