"""The HTML report of real runs: the defining cases, each of which has its own first figure."""

import subprocess

import pytest
from charts import figure, logs, plotted

pytestmark = pytest.mark.long


@pytest.fixture
def case(root, build, folder, report, show):
    """`case(name)` is its first finding, and its page, whose answer must fit the first screen."""

    def run(name):
        program = [root / "tests/python", "cpu", root / f"tests/cases/{name}.py"]
        subprocess.run([build / "bin/nantrace", "run", "-o", folder, "--", *program], check=False)
        finding, page = report()["first"], show()

        assert page.locator("h1").text_content() == finding["summary"]
        assert finding["source"]["text"] in page.locator(".source mark").first.text_content()
        answer = page.locator("#answer .columns").first.bounding_box()
        assert answer["y"] + answer["height"] < page.viewport_size["height"]
        return finding, page

    return run


def test_growth_by_layer(case):
    finding, page = case("vim_bidirectional_residual")
    layers = [layer["magnitude"] for layer in finding["layers"]]
    assert plotted(page.locator("#answer .plot").first) == logs(*layers, 65504)


def test_growth_by_step(case):
    finding, page = case("imagen_attention_logits")
    run_up = [point["magnitude"] for point in finding["run_up"] if not point["kinds"]]
    assert len(run_up) >= 3
    assert plotted(figure(page, "step by step"))[-len(run_up) - 1 :] == logs(*run_up, 65504)


def test_a_zero_divisor(case):
    finding, page = case("adam_eps_half")
    divisor = finding["operands"][2]["before"]
    row = page.locator(".operands tr", has=page.locator(".culprit"))
    assert f"{divisor['zeros'] / divisor['elements']:.0%} are zero" in row.text_content()


def test_positions_that_collide(case):
    _, page = case("rope_half_positions")
    assert plotted(figure(page, "step by step"))[-3:] == logs(31, 1024, 256)


def test_mixed_dtypes(case):
    _, page = case("mamba_cache_dtype")
    assert page.locator(".mismatch mark").all_text_contents() == ["fp32", "fp16"]
