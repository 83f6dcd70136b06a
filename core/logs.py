"""Warnings and errors go to standard error, in one form from every process."""

import asyncio
import logging


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")


def hide_cancelled_connections() -> None:
    """Python 3.12 logs a traceback for each connection that is still open when its server stops."""
    logging.getLogger("asyncio").addFilter(_is_no_cancellation)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
