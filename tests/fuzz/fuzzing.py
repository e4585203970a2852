"""Usage: fuzzing.py FOLDER SECONDS [TARGET]...
Runs the libFuzzer targets that were built in FOLDER. Their corpora and findings are kept there."""

import gzip
import json
import struct
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent


def trace_seeds():
    files = [TESTS / "reports/sample.jsonl", *sorted(TESTS.glob("traces/*/*/*.jsonl"))]
    seeds = [file.read_bytes() for file in files]
    return [*seeds, seeds[0] + b"\f" + seeds[0], gzip.compress(seeds[0], mtime=0)]


def checkpoint_seeds():
    header = {
        "__metadata__": {"format": "pt"},
        "w": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]},
        "b": {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [8, 10]},
    }
    text = json.dumps(header).encode()
    data = struct.pack("<2f2B", 1e6, float("nan"), 1, 0x7F)
    index = {"weight_map": {"w": "model.safetensors", "b": "model-00002-of-00002.safetensors"}}
    return [struct.pack("<Q", len(text)) + text + data, json.dumps(index).encode()]


def suppression_seeds():
    text = '# why\nop:aten::bmm module:blocks.*.attn, cause=overflow\r\nfile:"a b/c.py:28"\n'
    return [text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")]


def signature_seeds():
    return [
        b"_Z5scalePKfPff",
        b"_Z6squareI6__halfEvPKT_PS1_",
        b"_ZN2at6native6kernelILi4EN3c108BFloat16EEEvPKPT0_P6float4St5arrayIPcLm3EEd",
    ]


PTX = b"""
.version 8.0
.visible .entry scale(.param .u64 in, .param .align 8 .b8 args[16]) .maxntid 32, 1, 1
{
    .reg .b64 %rd<9>; /* registers */
    ld.param.u64 %rd1, [in];
    ld.param.v2.u64 {%rd2, %rd7}, [args+0];
    cvta.to.global.u64 %rd3, %rd1;
    mad.wide.s32 %rd4, %r1, 2, %rd3;
$L1:
    @!%p1 ld.global.nc.v2.u16 {%rs1, %rs2}, [%rd4+4];
    { cvt.f32.f16 %f1, %rs1; } // inline
    mov.b32 {%rs3, %rs4}, %r2;
    fma.rn.f32 %f2, %f1, 0f40000000, %f1;
    selp.b64 %rd5, %rd2, %rd7, %p1;
    st.global.f32 [%rd5], %f2;
    atom.global.add.f32 %f3, [%rd7], %f2;
    call.uni (retval0), helper, (param0);
    @%p2 bra $L1;
    ret;
}
"""


def option_seeds():
    return [b"10:12", b"watch", b"warning,unobserved", b"blocks.*=1e4", b"setup", b"fp16", b"4x"]


SEEDS = {
    "trace": trace_seeds,
    "checkpoint": checkpoint_seeds,
    "suppressions": suppression_seeds,
    "signatures": signature_seeds,
    "ptx": lambda: [PTX],
    "options": option_seeds,
}


def fuzz(program, folder, *flags, **options):
    """Works in `folder`, where a crash leaves the input that caused it."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[program.name]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    quiet_target = "-close_fd_mask=3"
    command = [program, quiet_target, "-timeout=120", *flags, corpus]
    return subprocess.run(command, cwd=folder, errors="replace", **options)


def main(built, seconds, *targets):
    built = Path(built).resolve()
    for target in targets or SEEDS:
        folder = built / f"{target}.work"
        flags = f"-max_total_time={seconds}", "-verbosity=0", "-print_final_stats=1"
        print(f"fuzzing {target} for {seconds} s", flush=True)
        if fuzz(built / target, folder, *flags).returncode:
            sys.exit(
                f"{target} failed; to see it again, run {built / target} on the input that "
                f"is named above, in {folder}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
