"""What the benchmarks in Python share."""

import json
import statistics
import subprocess
import sys


def spread(values, digits=2, unit=""):
    """The median, with the 10th to 90th percentile."""
    low, *_, high = statistics.quantiles(values, n=10, method="inclusive")
    middle = statistics.median(values)
    return f"{middle:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"


def ratios(subjects, baselines):
    """Round by round, so that each figure meets the same noise as its baseline."""
    pairs = zip(subjects, baselines, strict=True)
    return spread([subject / baseline for subject, baseline in pairs], unit="x")


def checked_ops(nantrace, trace, mode="full"):
    """The ops of a healthy run. Ends the benchmark if any went unchecked, which would be cheap."""
    report = json.loads(subprocess.check_output([nantrace, "report", trace, "--format", "json"]))
    coverage = report["coverage"]
    if report["verdict"] not in ("clean", "warning"):
        sys.exit(f"the benchmark's run is not healthy: its verdict is {report['verdict']}")
    unwatched = coverage["unchecked"] if mode == "watch" and not coverage["unchecked_ops"] else 0
    if coverage["unchecked"] > unwatched or coverage["dropped"]:
        sys.exit(f"not every op was checked, so the figures would mean nothing: {coverage}")
    return coverage["ops"]


def process_file(trace):
    """The file of a trace's only process."""
    (path,) = (path for path in trace.glob("*.jsonl") if path.name != "run.jsonl")
    return path


def records(trace):
    with process_file(trace).open() as lines:
        yield from map(json.loads, lines)
