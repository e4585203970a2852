"""Module paths, and the names and roles of tensors."""

import pytest


@pytest.fixture(scope="module", params=["cpu", pytest.param("cpu-old", marks=pytest.mark.long)])
def named(request, scenarios):
    return scenarios(request.param, "hard_names.py", options=["--steps", "0:"])


def test_tensors_have_their_names_and_roles(named):
    operands = [operand for op in named("roles").ops() for operand in op["operands"]]
    assert {(operand.get("name"), operand.get("role")) for operand in operands} >= {
        ("head.weight", "parameter"),
        ("head.weight.grad", "gradient"),
        ("head.weight.exp_avg_sq", "optimizer-state"),
        ("body.1.running_var", "module-buffer"),
    }


def test_names_follow_tensors_that_are_replaced(named):
    updates = [op for op in named("tensors_replaced").ops() if op["phase"] == "optimizer"]
    for step in range(8):
        names = {
            operand.get("name")
            for op in updates
            if op["step"] == step
            for operand in op["operands"]
        }
        for parameter in ("head.weight", "head.bias"):
            assert names >= {parameter, f"{parameter}.grad", f"{parameter}.exp_avg"}, step


@pytest.mark.parametrize(
    ("scenario", "name"),
    [("state_in_other_mappings", "head.weight.mean"), ("first_listing_fails", "head.weight")],
)
def test_tensors_are_listed_again_unless_known_to_be_named(named, scenario, name):
    operands = [operand for op in named(scenario).ops() for operand in op["operands"]]
    assert name in {operand.get("name") for operand in operands}


def test_a_backward_op_is_in_the_module_of_its_forward_op(named):
    sites = [op["site"] for op in named("roles").ops()]
    modules = {site["name"]: site.get("module") for site in sites}
    assert modules["aten::tanh"] == modules["aten::tanh_backward"] == "body.2"
    assert modules["aten::nll_loss_forward"] == modules["aten::nll_loss_backward"] == ""
    assert modules["aten::addcdiv_"] is None


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("forward_called_directly", "body.2"),
        ("data_parallel", "body.2"),
        ("module_added_later", "body.3"),
    ],
)
def test_paths_start_at_the_users_model(named, name, path):
    named(name).assert_planted("forward", path, step=0)


@pytest.mark.parametrize("name", ["flat_master_copy", "master_copies"])
def test_damage_is_named_through_master_copies(named, name):
    first = named(name).report["first"]
    assert (first["step"], first["phase"], first["op"]) == (2, "optimizer", "aten::addcdiv_")
    assert set(first["damaged"]) == {"embed.weight", "embed.weight.master"}
