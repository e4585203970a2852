"""Reads the figures of the HTML report as a person would."""

import math
import re

import pytest


def figure(page, title):
    return page.locator(
        "figure", has=page.locator("figcaption", has_text=re.compile(re.escape(title)))
    )


def plotted(chart, scale=math.log10):
    """The dots of the leading line, as a reader would measure them against the axis."""
    ticks = chart.locator(".y-tick").evaluate_all(
        "ticks => ticks.map(tick => [+tick.textContent, +tick.getAttribute('y')])"
    )
    heights = chart.locator(".line-0 circle, .limit").evaluate_all(
        "marks => marks.map(mark => +(mark.getAttribute('cy') ?? mark.getAttribute('y1')))"
    )
    (low, bottom), (high, top) = ticks[0], ticks[-1]
    slope = (scale(high) - scale(low)) / (top - bottom)
    return [scale(low) + (height - bottom) * slope for height in heights]


def logs(*magnitudes):
    return pytest.approx([math.log10(magnitude) for magnitude in magnitudes])


def read_out(chart, *keys):
    for key in keys:
        chart.locator(".plot").press(key)
    return chart.locator("output").text_content()
