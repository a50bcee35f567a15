"""The App's log: one JSON object a line, on standard error."""

import json
import logging
from datetime import UTC, datetime

from govbot.base.errors import describe

_logger = logging.getLogger("govbot")


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    _logger.log(level, event, extra={"fields": fields})


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
        }
        if record.name == _logger.name:
            line |= {"event": record.msg, **getattr(record, "fields", {})}
        else:
            line |= {"event": record.name, "message": record.getMessage()}
        # A traceback could quote a token or a row.
        if record.exc_info and isinstance(error := record.exc_info[1], Exception) and error.__traceback__:
            line["cause"] = describe(error)
        return json.dumps(line, default=str)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)
    # With no handler of its own, DBOS would add one that writes plain text.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
