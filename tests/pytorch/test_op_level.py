"""Every eager op is recorded once, with its exact operands and its place in the program."""

from collections import Counter

import pytest
from served_run import layout_of, line_of

ON_CPU = ["cpu", pytest.param("cpu-old", marks=pytest.mark.long)]
EVERYWHERE = [*ON_CPU, pytest.param("cuda", marks=pytest.mark.cuda)]

# For each line of op_level.operands: its last op, that op's operands, and some of its scalars.
OPERANDS = {
    "grid[1:3, ::2].neg()": (
        "aten::neg",
        ["read self fp32[2, 3] by [6, 2] from 24", "write result fp32[2, 3] by [3, 1]"],
        {},
    ),
    "grid.t().sum(1)": (
        "aten::sum",
        ["read self fp32[6, 4] by [1, 6]", "write result fp32[6] by [1]"],
        {"dim": "[1]"},
    ),
    "grid[0].expand(3, 6) * 2.5": (
        "aten::mul",
        ["read self fp32[3, 6] by [0, 1]", "write result fp32[3, 6] by [6, 1]"],
        {"other": 2.5},
    ),
    "grid[2].add_(grid[3], alpha=3)": (
        "aten::add_",
        ["update self fp32[6] by [1] from 48", "read other fp32[6] by [1] from 72"],
        {"alpha": 3},
    ),
    "torch.exp(grid[0], out=blank)": (
        "aten::exp",
        ["read self fp32[6] by [1]", "write out fp32[6] by [1]"],
        {},
    ),
    "torch.exp(grid[0], out=unsized)": (
        "aten::exp",
        ["read self fp32[6] by [1]", "write out fp32[6] by [1]"],
        {},
    ),
    "blank[:2] = pair[0]": (
        "aten::copy_",
        ["read src fp32[2] by [1]", "write self fp32[2] by [1]"],
        {},
    ),
    "grid.to(torch.float16)": (
        "aten::_to_copy",
        ["read self fp32[4, 6] by [6, 1]", "write result fp16[4, 6] by [6, 1]"],
        {"dtype": "fp16"},
    ),
    "grid.max(0)": (
        "aten::max",
        [
            "read self fp32[4, 6] by [6, 1]",
            "write values fp32[6] by [1]",
            "write indices int64[6] by [1]",
        ],
        {"dim": 0},
    ),
    "grid.masked_fill(torch.tensor(True, device=device), -torch.inf)": (
        "aten::masked_fill",
        [
            "read self fp32[4, 6] by [6, 1]",
            "read mask bool[] by []",
            "write result fp32[4, 6] by [6, 1]",
        ],
        {"value": "-inf"},
    ),
    "grid.new_ones(1).addbmm_(grid[None], grid.t()[None])": (
        "aten::addbmm_",
        [
            "update self fp32[1] by [1]",
            "read batch1 fp32[1, 4, 6] by [24, 6, 1]",
            "read batch2 fp32[1, 6, 4] by [6, 1, 6]",
            "write self fp32[4, 4] by [4, 1]",
        ],
        {"beta": 1},
    ),
    "torch.cat(pair)": (
        "aten::cat",
        [
            "read tensors[0] fp32[2] by [1]",
            "read tensors[1] fp32[3] by [1]",
            "write result fp32[5] by [1]",
        ],
        {},
    ),
    "torch._foreach_mul_(pair, 0.5)": (
        "aten::_foreach_mul_",
        ["update self[0] fp32[2] by [1]", "update self[1] fp32[3] by [1]"],
        {"scalar": 0.5},
    ),
    "torch._foreach_sqrt(pair)": (
        "aten::_foreach_sqrt",
        [
            "read self[0] fp32[2] by [1]",
            "read self[1] fp32[3] by [1]",
            "write result[0] fp32[2] by [1]",
            "write result[1] fp32[3] by [1]",
        ],
        {},
    ),
}


def layouts(op):
    return [layout_of(operand) for operand in op["operands"]]


@pytest.mark.parametrize("environment", EVERYWHERE)
def test_operands_and_scalars_are_exact(traced, environment):
    run = traced(environment, "op_level.operands")
    run.assert_clean()
    for line, (name, operands, scalars) in OPERANDS.items():
        op = run.ops_at(line)[-1]
        assert (op["name"], layouts(op), op["coverage"]) == (name, operands, "exact")
        assert scalars.items() <= op.get("scalars", {}).items(), line
    assert run.ops_at("grid.t()[1:].unsqueeze(0).detach()") == []

    view = run.op("aten::neg")["operands"][0]
    assert (view["before"]["min"], view["before"]["max"]) == (6, 16)
    assert view["writer"] == run.op("aten::arange")["id"]
    updated = run.op("aten::add_")["operands"][0]
    assert (updated["before"]["max"], updated["after"]["max"]) == (17, 17 + 3 * 23)
    norm = run.op("aten::native_batch_norm")["operands"]
    assert [operand["arg"] for operand in norm if operand["access"] == "update"] == [
        "running_mean",
        "running_var",
    ]


@pytest.mark.parametrize("environment", ON_CPU)
def test_each_item_of_a_long_list_is_scanned_as_the_op_leaves_it(traced, environment):
    run = traced(environment, "op_level.long_lists")
    scanned = [
        [operand["after"].get("max") for operand in op["operands"] if "after" in operand]
        for op in run.ops_at("function(updated, operand)")
    ]
    assert scanned == run.result


@pytest.mark.parametrize("environment", ON_CPU)
def test_ops_are_heard_of_again_after_one_with_many_inside(traced, untraced, environment):
    run = traced(environment, "op_level.inner_ops")
    assert run.op("aten::sin")["coverage"] == "exact"
    assert run.result == untraced(environment, "op_level.inner_ops").result
    assert run.result.count("aten::add_") == 20


@pytest.mark.parametrize("environment", EVERYWHERE)
def test_a_fused_optimizer_updates_named_tensors(traced, environment):
    op = traced(environment, "op_level.fused_optimizer").op("aten::_fused_adamw_")
    updated = {operand["name"] for operand in op["operands"] if "after" in operand}
    assert updated >= {"weight", "weight.exp_avg", "weight.exp_avg_sq"}
    assert (op["scalars"]["lr"], op["scalars"]["eps"]) == (0.25, 1e-6)
    assert (op["phase"], op["line"]) == ("optimizer", "optimizer.step()")


@pytest.mark.parametrize("environment", EVERYWHERE)
def test_a_library_op_is_recorded_and_so_are_the_ops_in_it(traced, environment):
    run = traced(environment, "op_level.library_ops")
    op = run.op("mine::scale_into")
    assert layouts(op) == [
        "update total fp32[3] by [1]",
        "read x fp32[3] by [1]",
        "write result fp32[3] by [1]",
    ]
    assert (op["scalars"], op["operands"][2]["after"]["max"]) == ({"factor": 4}, 4)
    assert [line_of(frame) for frame in run.op("aten::mul")["stack"][:2]] == [
        "return x * factor",
        "scale_into(total, x, 4.0)",
    ]


@pytest.mark.parametrize("environment", EVERYWHERE)
def test_a_backward_op_has_its_forward_op(traced, environment):
    run = traced(environment, "op_level.backward")
    backward = [op for op in run.ops if op.get("node") and "Accumulate" not in op["node"]]
    links = {(op["node"], op["forward"]["name"], op.get("module"), op["line"]) for op in backward}
    assert links == {
        ("SelectBackward0", "aten::select", None, "row = squared[1]"),
        ("SquareBackward", "Square", None, "squared = Square.apply(hidden)"),
        ("SqrtBackward0", "aten::sqrt", "2", "return x.sqrt()"),
        (
            "SigmoidBackward0",
            "aten::sigmoid",
            "1",
            "hidden = model(torch.ones(2, 3, device=device))",
        ),
        ("AddmmBackward0", "aten::addmm", "0", "hidden = model(torch.ones(2, 3, device=device))"),
    }
    assert {op["phase"] for op in backward} == {"backward"}
    stack = run.op("aten::sqrt")["stack"]
    assert [frame["function"] for frame in stack[:2]] == ["forward", "backward"]


@pytest.mark.parametrize("environment", EVERYWHERE)
def test_the_ops_of_all_threads_are_recorded(traced, environment):
    run = traced(environment, "op_level.threads")
    run.assert_clean()
    roots = [op for op in run.ops if op["name"] == "aten::sqrt"]
    results = Counter(
        (*op["operands"][1]["sizes"], op["operands"][1]["after"]["max"]) for op in roots
    )
    assert results == {(1, 1): 50, (4, 2): 50, (9, 3): 50, (16, 4): 50}
    assert {op["stack"][0]["function"] for op in roots} == {"work"}


@pytest.mark.parametrize("environment", ON_CPU)
def test_what_a_kernel_does_on_its_own_threads_is_no_op(traced, environment):
    run = traced(environment, "op_level.parallel_kernels")
    assert [op["name"] for op in run.ops if not op["line"]] == []
    assert run.op("aten::_ctc_loss_backward")["coverage"] == "exact"


@pytest.mark.parametrize("environment", ON_CPU)
@pytest.mark.parametrize("start_method", ["fork", pytest.param("spawn", marks=pytest.mark.long)])
def test_loader_workers_are_traced(traced, environment, start_method):
    run = traced(environment, "op_level.loader_workers", start_method, NANTRACE_STEPS="0:")
    run.assert_clean()
    logarithms = [op for op in run.ops if op["name"] == "aten::log1p"]
    assert {op["stack"][0]["function"] for op in logarithms} == {"__getitem__"}
    assert len(logarithms) == 8
    assert [op["step"] for op in run.ops if op["name"] == "aten::addmm"] == [0, 1, 2, 3]


# What becomes of the sine of each kind of tensor: it is checked, holds no data, or is counted.
ODD_TENSORS = {
    "meta": None,
    "fake": None,
    "empty": None,
    "sparse": "a sparse or opaque tensor",
    "compressed": "a sparse or opaque tensor",
    "nested": "a nested tensor",
    "quantized": "a tensor of an unknown format",
    "jagged": "checked",
    "subclass": "checked",
    "wrapper": "checked",
    "own strides": "checked",
    "complex": "checked",
    "many dimensions": "checked",
    "copy on write": "checked",
    "vmap": "checked",
    "dispatch mode": "checked",
    "inference mode": "checked",
    "profiler": "checked",
}


@pytest.mark.parametrize("environment", ON_CPU)
@pytest.mark.parametrize(("kind", "fate"), ODD_TENSORS.items(), ids=list(ODD_TENSORS))
def test_odd_tensors_are_harmless_and_counted(traced, untraced, environment, kind, fate):
    run = traced(environment, "op_level.odd_tensor", kind)
    assert run.result == untraced(environment, "op_level.odd_tensor", kind).result
    assert "nantrace:" not in run.output
    assert run.report["findings"] == []

    ops = [op for op in run.ops if op["name"] in ("aten::sin", "aten::dequantize")]
    assert [op.get("why_unchecked", "checked") for op in ops] == ([fate] if fate else [])
    assert bool(run.report["coverage"]["unchecked"]) == (fate not in (None, "checked"))


@pytest.mark.parametrize("environment", EVERYWHERE)
def test_the_op_that_ends_the_program_is_named(traced, environment):
    run = traced(environment, "op_level.raises", status=1)
    outcomes = [(op["name"], op.get("failed", False)) for op in run.ops if "copy" not in op["name"]]
    assert outcomes[1:] == [("aten::mm", True), ("aten::sin", False), ("aten::mm", True)]
    last = run.ops[-1]
    assert last["line"] == "nn.functional.linear(x, x.half())"
    assert [operand["format"] for operand in last["operands"]] == ["fp32", "fp16"]
    assert (run.report["verdict"], run.report["first"]["cause"]) == ("crash", "dtype-mismatch")
