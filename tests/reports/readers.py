"""Reads the formats for CI as the servers that show them do."""

import re
import subprocess
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree import ElementTree


@dataclass
class Annotation:
    level: str
    properties: dict
    message: str


def annotation(line):
    level, properties, message = re.fullmatch(r"::(error|warning) (.*?)::(.*)", line).groups()
    pairs = (item.split("=", 1) for item in properties.split(","))
    return Annotation(level, {name: unquote(value) for name, value in pairs}, unquote(message))


def annotations(text):
    """Every line must be a GitHub workflow command."""
    return [annotation(line) for line in text.splitlines()]


def markdown_as_html(text):
    """By GitHub's own parser, with raw HTML let through, so that any would show."""
    options = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.run(
        ["cmark-gfm", "--unsafe", *options], input=text, capture_output=True, text=True, check=True
    ).stdout
    return ElementTree.fromstring(f"<body>{html}</body>")
