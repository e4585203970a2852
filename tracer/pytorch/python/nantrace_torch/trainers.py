"""Finds the number that a training framework gives to the step that is beginning."""

from __future__ import annotations


def trainer_step() -> int | None:
    return None
