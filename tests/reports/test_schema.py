"""The schema accepts a good trace and catches a writer's mistakes."""

import json
from pathlib import Path

import pytest
from trace_builder import overflow


def test_schema_is_a_schema(schema):
    schema.check_schema(schema.schema)


def test_sample_of_the_unit_tests_is_valid(schema):
    for line in Path(__file__).with_name("sample.jsonl").read_text().splitlines():
        schema.validate(json.loads(line))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda op: op.pop("step"),
        lambda op: op.update(id=0),
        lambda op: op.update(type="ops"),
        lambda op: op.update(raced=False),
        lambda op: op.update(phaze="forward"),
        lambda op: op.update(why_unchecked="but it was"),
        lambda op: op["scalars"].update(alpha=None),
        lambda op: op["operands"][0].update(format="half"),
        lambda op: op["operands"][0].update(wrote=["nan"]),
        lambda op: op["operands"][0].update(carries={"inf": {}}),
        lambda op: op["operands"][0].update(carries={"nan": {"from": [[1]]}}),
        lambda op: op["operands"][0]["before"].update(first_bad=[0], last_bad=[0]),
        lambda op: op["operands"][2].pop("wrote"),
        lambda op: op["operands"][2]["after"].update(max=None),
    ],
)
def test_mistakes_are_caught(schema, trace, mistake):
    op = overflow(trace).op
    assert schema.is_valid(op)

    mistake(op)

    assert not schema.is_valid(op)
