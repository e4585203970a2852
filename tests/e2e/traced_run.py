"""What a run under nantrace printed, recorded and reported."""

from pathlib import Path

from command_line import process_files, records


def place_of(frame):
    return f"{Path(frame['file'] or '').name}:{frame['line']}"


def bad_operand(finding):
    return finding["operands"][finding["operand"]]


def first_bad(finding):
    return bad_operand(finding)["after"]["first_bad"]


class Run:
    def __init__(self, nantrace, result, schema):
        self.nantrace = nantrace
        self.status, self.stdout, self.stderr = result.returncode, result.stdout, result.stderr
        self.files = process_files(nantrace.trace)
        self.all_records = [r for file in nantrace.trace.glob("*.jsonl") for r in records(file)]
        for record in self.all_records:
            schema.validate(record)
        self.report = nantrace.report()
        self.coverage = self.report["coverage"]

    def records(self, record_type):
        return [record for record in self.all_records if record["type"] == record_type]

    def printed(self, word):
        """What follows `word` on each line of the program's that begins with it."""
        lines = (line.split(maxsplit=1) for line in self.stdout.splitlines())
        return [line[1] for line in lines if line[0] == word]

    def guilty_places(self):
        return [Path(place).name for place in self.printed("guilty")]

    def unchecked(self):
        return {entry["op"]: entry["count"] for entry in self.coverage["unchecked_ops"]}

    def assert_clean(self):
        assert (self.report["verdict"], self.report["findings"]) == ("clean", []), self.stderr
        assert self.coverage["dropped"] == 0

    def fault(self, op, cause="overflow", confidence="certain"):
        """The only finding, which must be this fault, at the line that the program marked."""
        assert self.report["verdict"] == "fault", self.stderr
        assert len(self.report["findings"]) == 1, self.stderr
        first = self.report["first"]
        found = (first["op"], first["cause"], first["confidence"])
        assert found == (op, cause, confidence), self.stderr
        assert {place_of(first["source"])} == set(self.guilty_places()), self.stderr
        return first
