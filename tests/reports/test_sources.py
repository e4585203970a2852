"""From a native stack to the user's source line."""

import subprocess
from pathlib import Path

import pytest
from trace_builder import RUN, Tensor, overflow, values, within

CALLER = Path(__file__).with_name("caller.c")
BUILD_ID = "0123456789abcdef"


def line_of(text):
    return CALLER.read_text().splitlines().index(f"    {text}") + 1


@pytest.fixture
def traced(tmp_path, trace):
    """`traced(*flags)` builds caller.c, and adds a fault at its call to the trace."""

    def build(*flags, build_id=BUILD_ID):
        program = tmp_path / "caller"
        link = ["-fPIE", "-pie", f"-Wl,--build-id=0x{build_id}"]
        subprocess.run(
            ["cc", *flags, *link, CALLER.name, "-o", program], cwd=CALLER.parent, check=True
        )
        address = subprocess.check_output([program], text=True).strip()
        trace.add("object", id=1, path=str(program), build_id=BUILD_ID)
        trace.stack = [{"object": 1, "address": address}]
        trace.loss(overflow(trace))
        return program

    return build


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-gdwarf-4"]])
def test_inlined_frames_are_expanded(traced, trace, fault, flags):
    traced("-g", *flags)

    found = fault(trace)

    assert [(frame["function"], frame["line"]) for frame in found["stack"]] == [
        ("multiply", line_of("library_call();")),
        ("main", line_of("multiply();")),
    ]
    assert (found["source"]["file"], found["source"]["text"]) == (str(CALLER), "library_call();")


def test_without_debug_information(traced, trace, text):
    traced()

    assert "  main in caller   (build with -g" in text(trace)


def test_stripped_program(traced, trace, text):
    traced("-s")

    assert "  caller+0x" in text(trace)


def test_rebuilt_program_gives_no_wrong_line(traced, trace, text, fault):
    traced("-g", build_id="ff" * 8)

    assert "has been rebuilt since the run" in text(trace)
    assert fault()["source"]["line"] is None


def test_missing_program(traced, trace, text):
    traced("-g").unlink()

    assert "is not on this machine" in text(trace)


def test_saved_symbol_wins(traced, trace, save, fault):
    program = traced("-g")
    frames = [{"file": "saved.cu", "line": 5}]
    where = {"path": str(program), "build_id": BUILD_ID, "address": trace.stack[0]["address"]}
    save([RUN, {"type": "symbol", **where, "frames": frames}], "run.jsonl")

    assert fault(trace)["source"]["file"] == "saved.cu"


USER = ("/app/train", "attention", "/app/train.cu")
STUBS = [
    ("/app/train", "__device_stub__Z5scaleP6__half", "/tmp/tmpxft_1_train.cudafe1.stub.c"),
    ("/app/train", "nn::scale<__half>", "/app/train.cu"),
]
STACKS = {
    "shared cudart": [
        ("/cuda/lib/libcudart.so.13", "launch", "/build/cudart.c"),
        ("/app/train", "cudaLaunchKernel<char>", "/cuda/include/cuda_runtime.h"),
        *STUBS,
        USER,
    ],
    "static cudart": [
        ("/app/train", "", ""),
        ("/app/train", "libcudart_static_4d8b33a106", ""),
        ("/app/train", "__cudaLaunchKernel", ""),
        *STUBS,
        USER,
    ],
    "static copy": [("/app/train", "", ""), ("/app/train", "cudaMemcpy", ""), USER],
    "header": [("/app/train", "nantrace_loss", "/app/nantrace.h"), USER],
    "extension": [
        ("/py/torch/lib/libtorch_cuda.so", "at::native::add", "/pytorch/aten/Add.cu"),
        ("/py/torch/lib/libc10.so", "c10::call", ""),
        USER,
    ],
    "wrapper named like CUDA": [("/app/train", "cudaCheckedCopy", "/app/util.cu")],
    "wrapper named like the kernel": [*STUBS, ("/app/train", "scale", "/app/launch.cu")],
    "no debug information": [("/app/train", "scale", ""), ("/app/train", "attention", "")],
}


@pytest.fixture
def launched_from(trace, save):
    """Adds a fault in a kernel named `scale`, whose stack is of (object, function, file)."""

    def launch(stack):
        symbols = []
        for number, (path, function, file) in enumerate(stack, start=1):
            trace.add("object", id=number, path=path)
            trace.stack.append({"object": number, "address": hex(number)})
            frame = {"function": function} if function else {}
            frame |= {"file": file, "line": number} if file else {}
            symbols.append(
                {"type": "symbol", "path": path, "address": hex(number), "frames": [frame]}
            )
        save([RUN, *symbols], "run.jsonl")
        kernel = "_ZN2nn5scaleI6__halfEEvPT_f"
        trace.loss(trace.kernel(kernel, Tensor(within(6e4)), out=values(pos_inf=1)))

    return launch


@pytest.mark.parametrize("name", STACKS)
def test_source_is_the_users_first_frame(launched_from, trace, fault, name):
    launched_from([*STACKS[name], ("/lib/libc.so.6", "__libc_start_main", "libc-start.c")])

    found = fault(trace)

    assert found["source"] == found["stack"][-2]


def test_python_program_has_no_native_source(launched_from, trace, fault, text):
    launched_from(
        [
            ("/py/torch/lib/libtorch_cuda.so", "at::cuda::blas::bgemm", ""),
            ("/py/torch/lib/libtorch_cpu.so", "at::_ops::bmm::call", ""),
            ("/usr/bin/python3.11", "cfunction_call", "Objects/methodobject.c"),
        ]
    )

    assert fault(trace)["source"] is None
    assert "at::_ops::bmm::call in libtorch_cpu.so" in text(trace)


@pytest.mark.parametrize(("caller", "findings"), [("/usr/bin/python3.11", 1), ("/app/train", 2)])
def test_only_pythons_frames_may_differ_within_a_finding(trace, report, caller, findings):
    trace.add("object", id=1, path=caller)
    for address in "0x10", "0x20":
        trace.stack = [{"object": 1, "address": address}]
        trace.loss(overflow(trace, site=address))
        trace.sites[address]["name"] = "cublasGemmEx"

    assert len(report(trace)["findings"]) == findings
