"""Keeps secrets and the contents of tensors out of an exception's message, and so of the trace."""

import os
import re

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|DSN", re.IGNORECASE)
_SHORTEST_SECRET = 8  # TOKENIZERS_PARALLELISM=false is none
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s@]*:[^/\s@]*(?=@)")
_PRINTED_TENSOR = re.compile(r"\b(tensor|array)\([^)]*\)?")


def redact(message: str) -> str:
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
            message = message.replace(value, f"${name}")
    message = _PASSWORD_IN_URL.sub("...", message)
    return _PRINTED_TENSOR.sub(r"\1(...)", message)
