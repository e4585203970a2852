"""The HTML report, in a real browser. Opening a page also checks its console and its requests."""

import pytest
from charts import figure, logs, plotted, read_out
from growing_run import FP16_MAX, PROGRAM, GrowingRun
from trace_builder import RUN, Tensor, healthy, overflow, values


@pytest.fixture
def program(tmp_path):
    (tmp_path / "model.py").write_text(PROGRAM)
    return tmp_path / "model.py"


@pytest.fixture
def run(program, save):
    growing = GrowingRun(program)
    save(growing.trace)
    return growing


def test_the_answer_comes_first_with_its_source_and_its_chain(run, show, report):
    finding, page = report()["first"], show()

    assert page.locator("main > section").first.locator("h1").text_content() == finding["summary"]
    assert f"at step {finding['step']}" in page.locator(".banner").text_content()
    assert page.locator(".source mark").text_content() == "▶ 3    x = x + y"
    assert "def forward" in page.locator(".source").text_content()
    for clause in [finding["evidence"], *finding["remedy"].split("; ")]:
        assert clause in page.locator("#answer dl").first.text_content()
    assert page.locator(".chain strong").all_text_contents() == ["aten::add", "softmax", "the loss"]

    assert page.locator(".chain .passed").text_content() in finding["lines"]["then"]

    page.get_by_text("Every op on the way").press("Enter")
    page.locator(".chain table").wait_for()
    assert page.locator(".chain tbody tr").count() == len(finding["chain"])


def test_the_plotted_figures_are_those_of_the_json(run, show, report):
    finding, page = report()["first"], show()
    run_up = [point["magnitude"] for point in finding["run_up"] if not point["kinds"]]
    layers = [layer["magnitude"] for layer in finding["layers"]]
    by_step = figure(page, "step by step")

    assert min(len(run_up), len(layers)) >= 5
    assert plotted(by_step)[-len(run_up) - 1 :] == logs(*run_up, FP16_MAX)
    assert plotted(figure(page, "layer by layer")) == logs(*layers, FP16_MAX)
    assert read_out(by_step, "End").startswith(f"step {finding['step']}: out: out +Inf")


def test_the_origins_step_is_plotted_as_its_op_wrote_it(run, save, show):
    history = next(record for record in run.trace.records if record["type"] == "history")
    history["points"][-1] = [8, 0, ["nan"]]  # from a later op on the same line
    save(run.trace)

    assert read_out(figure(show(), "step by step"), "End").startswith("step 8: out: out +Inf")


def test_limits_are_charted_with_no_op_of_their_own(program, save, show):
    run = GrowingRun(program, growth=1.1, steps=12)
    save(run.trace)
    page = show("--max-abs", "layers.5=5000")
    passed = [magnitudes[5] for magnitudes in run.magnitudes if magnitudes[5] <= 5000]

    assert plotted(figure(page, "step by step"))[: len(passed)] == logs(*passed)
    assert page.locator(".operands").count() == 0


def test_the_other_charts_plot_the_trace(run, show):
    page = show()
    last_layer = [magnitudes[-1] for magnitudes in run.magnitudes]
    scales = [2 ** (16 - step % 8) for step in range(len(run.losses))]
    loss = page.locator("#loss figure").first

    assert plotted(figure(page, "By step")) == logs(*last_layer, FP16_MAX)
    assert plotted(figure(page, "By layer")) == logs(*run.magnitudes[-1], FP16_MAX)
    assert plotted(figure(page, "Loss scale")) == logs(*scales)
    assert plotted(loss, scale=float) == pytest.approx(run.losses[:-1])
    assert read_out(loss, "End") == f"step {len(run.losses) - 1}: NaN"


def test_the_heat_map_is_read_and_charted_by_keyboard_and_by_pointer(run, show):
    page = show()
    heat_map = page.locator("#ranges .heat-map")
    assert "+Inf" in read_out(heat_map)

    said = read_out(heat_map, "Home", "ArrowRight", "ArrowUp", "Enter")

    assert said.startswith(f"layers.4, step 1: {run.magnitudes[1][4]:.0f}, from aten::add")
    assert plotted(figure(page, "By layer: max |x| in step 1")) == logs(
        *run.magnitudes[1], FP16_MAX
    )
    assert figure(page, "By step: max |x| in layers.4").count() == 1

    heat_map.get_by_text("layers.0", exact=True).click()
    assert figure(page, "By step: max |x| in layers.0").count() == 1


def test_the_controls_choose_and_group_the_outputs(run, show):
    page = show()
    rows = page.locator("#ranges .heat-map .plot .y-tick")

    page.get_by_label("Only ops like").fill("LAYERS.2 add")
    assert rows.all_text_contents() == ["layers.2"]
    page.get_by_label("Group by").select_option("op")
    assert rows.text_content().endswith("in layers.2 (model.py:3)")
    page.get_by_label("Only ops like").fill("nothing")
    assert "No output matches" in page.locator("#ranges").text_content()


def test_a_steps_ops_are_searched_and_paged(program, save, show):
    save(GrowingRun(program, layers=40, start=2**-26).trace)
    page = show()
    ops, status = page.locator("#ops tbody tr"), page.locator("#ops output")
    assert "origin of the fault" in ops.nth(4).text_content()

    page.get_by_label("Only with NaN or Inf").check()
    assert ops.locator("strong").all_text_contents() == ["aten::add", "softmax", "mean", "loss"]
    page.get_by_label("Only with NaN or Inf").uncheck()
    page.get_by_label("Step", exact=True).select_option("0")
    page.get_by_role("button", name="Later").click()
    assert status.text_content() == "16 to 30 of 40 ops"
    page.get_by_label("Search").fill("layers.37")
    assert ops.locator("td").first.text_content() == "38"
    assert ops.count() == 1


def test_ranks_stand_side_by_side(program, save, show):
    save(GrowingRun(program, growth=1, steps=9).trace)
    save(GrowingRun(program, rank=1).trace, "node-101.jsonl")
    page = show()
    heat_map = page.locator("#ranks .heat-map")

    assert "rank 1" in page.locator(".banner").text_content()
    assert page.locator("#ranks td:nth-child(2)").all_text_contents() == ["", "▶ origin"]
    assert read_out(heat_map).startswith("▶ rank 1, step 8: +Inf")
    assert read_out(heat_map, "ArrowUp") == "rank 0, step 8: 3200"


def test_light_and_dark_follow_the_system_and_the_button(run, show):
    def is_dark(page):
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    for scheme in ("light", "dark"):
        page = show(color_scheme=scheme)
        assert is_dark(page) == (scheme == "dark")
        page.get_by_role("button", name="Light or dark").press("Enter")
        assert is_dark(page) == (scheme == "light")


def test_without_scripts_it_is_the_text_report(run, show, nantrace):
    page = show(java_script_enabled=False)
    assert page.locator("body").inner_text().strip() == nantrace("report").strip()


def test_source_that_has_changed_is_not_shown(run, program, save, show):
    frames = [{"file": str(program), "line": 3, "function": "forward", "text": "x = x + y"}]
    save(
        [RUN, {"type": "symbol", "path": str(program), "address": "0x3", "frames": frames}],
        "run.jsonl",
    )
    program.write_text("another\n" * 9)

    assert show().locator(".source pre").text_content() == "▶ 3x = x + y"


def test_other_findings_and_their_stacks_unfold(run, program, save, show):
    run.trace.stack = [{"file": str(program), "line": n, "function": f"f{n}"} for n in (1, 2)]
    run.trace.read_back(overflow(run.trace, site="aten::mm"))
    run.trace.sites["aten::mm"]["source"] = "aten"
    save(run.trace)
    others = show().locator("#findings")

    others.get_by_text("aten::mm overflowed fp16").click()
    others.get_by_text("The call stack").click()

    assert others.get_by_role("row", name="f2").locator("code").text_content() == "y = mix(x)"


def test_coverage_and_a_warning(trace, save, show, report):
    healthy(trace)
    trace.unchecked("flash", overflow(trace), out=values())
    save(trace)
    coverage, page = report()["coverage"], show()

    counts = page.locator("#coverage td:nth-child(2)").all_text_contents()
    assert counts == [
        str(coverage[level]) for level in ("exact", "inferred", "unchecked", "dropped")
    ]
    assert "1 x flash" in page.locator("#coverage").text_content()
    assert page.locator(".banner .verdict").text_content() == "! warning"


def test_a_clean_run_shows_its_headroom(program, save, show):
    save(GrowingRun(program, growth=1).trace)
    page = show()
    assert page.locator(".banner .verdict").text_content() == "✓ clean"
    assert page.locator("#headroom td").first.text_content() == "4.4 bits of fp16"


def test_an_unobserved_run_says_why(save, show, report):
    save([RUN], "run.jsonl")
    assert report()["unobserved"]["why"] in show().locator("#answer").text_content()


def test_ten_thousand_sites_make_a_small_page_that_keeps_the_peak(trace, folder, program, show):
    sites, steps = 10_000, 100
    for number in range(1, sites + 1):
        trace.stack = [{"file": str(program), "line": number % 4 + 1, "function": "forward"}]
        tensor = trace.gemm(Tensor(values()), Tensor(values()), values(), site=f"op{number}")
        trace.sites[f"op{number}"]["module"] = f"model.layers.{number // 100}.part{number % 100}"
        trace.add("series", id=number, site=tensor.op["site"], arg="C", format="fp16")
    for step in range(steps):
        trace.end_step(whole=step == 0)
        magnitudes = [(1000 + (site * 7 + step) % 9000) / 1e5 for site in range(sites)]
        magnitudes[4321] = 40000 if step == 17 else 1
        trace.add("ranges", first_step=step, last_step=step, magnitudes=magnitudes)
    (folder / "node-100.jsonl").write_text("\n".join(trace.lines()) + "\n")

    page = show()

    assert (folder.parent / "report.html").stat().st_size < 5_000_000
    assert page.locator("body *").count() < 3_000
    assert sorted(plotted(figure(page, "By step: max |x| in model.layers.43")))[-2:] == logs(
        40000, FP16_MAX
    )
    assert page.locator("#ops output").text_content() == "1 to 15 of 10,000 ops"
