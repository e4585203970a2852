"""`nantrace scan` on small safetensors files, written here byte by byte."""

import json
import math
import os
import struct
import zipfile

import pytest

NAN, INF = math.nan, math.inf
PACKED = {"F16": "e", "F32": "f", "F64": "d", "I64": "q", "C64": "f"}


def tensor(*values, dtype="F32", shape=None):
    """Values of a dtype that `struct` does not know are given as their bytes."""
    code = PACKED.get(dtype, "B")
    return dtype, shape or [len(values)], struct.pack(f"<{len(values)}{code}", *values)


def with_header(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors(**tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, shape, content) in tensors.items():
        offsets = [len(data), len(data) + len(content)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        data += content
    return with_header(header, data)


GOOD, BAD = safetensors(w=tensor(1, -2)), safetensors(w=tensor(1, NAN))


@pytest.fixture
def write(nantrace):
    def write_files(files):
        for name, content in files.items():
            (nantrace.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (nantrace.folder / name).write_bytes(content)

    return write_files


@pytest.fixture
def scan(nantrace):
    def as_json(*arguments, status):
        result = nantrace("scan", "--format", "json", *arguments)
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)

    return as_json


@pytest.fixture
def scan_one(write, scan):
    def only_tensor(content, *options, status):
        write({"model.safetensors": safetensors(w=content)})
        (found,) = scan("model.safetensors", *options, status=status)["checkpoints"][0]["tensors"]
        return found

    return only_tensor


def verdicts(result):
    return {checkpoint["name"]: checkpoint["verdict"] for checkpoint in result["checkpoints"]}


def test_text_names_the_tensors_and_what_they_hold(nantrace, write):
    tensors = {
        "fine": tensor(1, 2),
        "attn.q": tensor(-3, 5, NAN, INF, dtype="F16", shape=[2, 2]),
        "scale": tensor(1e5, 1),
        "eps": tensor(1e-12),
    }
    write({"model.safetensors": safetensors(**tensors)})

    result = nantrace("scan", "model.safetensors")

    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.splitlines() == [
        "nantrace: some tensors hold NaN or Inf",
        "  NOT FINITE  model.safetensors  4 tensors; NaN or Inf in 1; 2 would not fit fp16",
        "      attn.q  fp16 [2,2]  1 NaN, 1 +Inf of 4, first at [1,0]; the rest -3 to 5",
        "      scale  fp32 [2]  1 to 1e5; 1 would overflow fp16",
        "      eps    fp32 [1]  1e-12; all would be 0 in fp16",
    ]
    assert "fine" in nantrace("scan", "--all", "model.safetensors").stdout


def test_a_large_tensor_is_summed_over_its_pieces(scan_one):
    values = [NAN] * 100_000 + [5.0] * 200_000
    values[0], values[150_000], values[-1] = 7.0, 70_000, -INF
    late = [2.0] * 299_999 + [INF]

    found = scan_one(tensor(*values, shape=[3, 100_000]), status=1)

    assert (found["nan"], found["neg_inf"], found["would_overflow"]) == (99_999, 1, 1)
    assert (found["min"], found["max"], found["first_bad"]) == (5, 70_000, [0, 1])
    assert scan_one(tensor(*late, shape=[3, 100_000]), status=1)["first_bad"] == [2, 99_999]


@pytest.mark.parametrize(
    ("content", "first_bad"),
    [
        (tensor(0x80, 0x3F, 0xC0, 0x7F, dtype="BF16", shape=[2]), [1]),
        (tensor(0x7E, 0x7F, dtype="F8_E4M3"), [1]),
        (tensor(0x7B, 0x7C, dtype="F8_E5M2"), [1]),
        (tensor(0x7F, 0x80, dtype="F8_E4M3FNUZ"), [1]),
        (tensor(0x80, 0xFF, dtype="F8_E8M0"), [1]),
        (tensor(1, 2, 3, NAN, dtype="C64", shape=[2]), [1]),
        (("F64", [], struct.pack("<d", INF)), []),
        (tensor(0xFF, dtype="F4", shape=[2]), None),
        (tensor(-1, 2**40, dtype="I64"), None),
        (tensor(shape=[3, 0]), None),
    ],
)
def test_each_dtype_is_read_as_itself(scan_one, content, first_bad):
    found = scan_one(content, status=int(first_bad is not None))
    assert (found["first_bad"], found["would_overflow"]) == (first_bad, 0)


@pytest.mark.parametrize(
    ("target", "fits", "overflows"),
    [("fp16", 65519, 65520), ("fp8e4m3", 464, 465), ("fp8e5m2", 61439, 61440)],
)
def test_fitting_follows_the_rounding_and_does_not_fail(scan_one, target, fits, overflows):
    assert scan_one(tensor(fits, -overflows), "--as", target, status=0)["would_overflow"] == 1


def test_the_last_good_checkpoint_of_a_run(nantrace, write, scan):
    write(
        {
            "out/checkpoint-900/model.safetensors": GOOD,
            "out/checkpoint-900/optimizer.pt": b"PK",
            "out/checkpoint-1000/model.safetensors": GOOD,
            "out/checkpoint-1100/unet/model.safetensors": BAD,
            "out/checkpoint-1100/vae/model.safetensors": GOOD,
            "out/checkpoint-1200/model.safetensors": GOOD,
        }
    )
    (nantrace.folder / "out/latest").symlink_to("checkpoint-1200")

    result = scan("out", status=1)
    lines = nantrace("scan", "out/").stdout.splitlines()

    assert list(verdicts(result).values()) == ["finite", "finite", "not-finite", "finite"]
    assert lines[0] == (
        "nantrace: the last good checkpoint is out/checkpoint-1000; "
        "NaN or Inf first shows in out/checkpoint-1100"
    )
    assert lines[-1].endswith("such as out/checkpoint-900/optimizer.pt")


def test_runs_are_kept_apart_and_an_unreadable_checkpoint_is_not_good(write, scan):
    write(
        {
            "runs/1/step_9.safetensors": GOOD,
            "runs/1/step_10.safetensors": GOOD[:-1],
            "runs/2/step_9.safetensors": BAD,
            "runs/2/step_10.safetensors": BAD,
            "runs/final.safetensors": GOOD,
        }
    )
    assert scan("runs", status=2)["runs"] == [
        {"last_good": "runs/1/step_9.safetensors", "first_bad": None},
        {"last_good": None, "first_bad": "runs/2/step_9.safetensors"},
    ]


@pytest.mark.parametrize(
    ("file", "checkpoint"),
    [
        ("out/global_step5/model_1.safetensors", "out/global_step5"),
        ("out/500/model.fp16.safetensors", "out/500"),
        ("8812345/out/model.safetensors", "8812345/out/model.safetensors"),
        ("steps1000/lora-000004.safetensors", "steps1000/lora-000004.safetensors"),
        ("epoch_3/model-00001-of-00001.safetensors", "epoch_3"),
    ],
)
def test_a_checkpoint_is_named_by_the_part_of_its_path_with_the_step(write, scan, file, checkpoint):
    write({file: GOOD})
    assert list(verdicts(scan(file, status=0))) == [checkpoint]


SHARDS = {"m/model-00001-of-00002.safetensors": GOOD, "m/model-00002-of-00002.safetensors": BAD}


def test_shards_are_one_checkpoint_however_they_are_named(write, scan):
    write(SHARDS)
    whole = {"m/model-*-of-00002.safetensors": "not-finite"}
    assert verdicts(scan("m", status=1)) == verdicts(scan(*SHARDS, status=1)) == whole

    index = "m/model.safetensors.index.json"
    names = {f"w{i}": os.path.basename(path) for i, path in enumerate(SHARDS)}
    write({index: json.dumps({"weight_map": names}).encode()})
    assert verdicts(scan("m", status=1)) == verdicts(scan(index, status=1)) == {index: "not-finite"}


def test_a_missing_shard_is_trouble(nantrace, write):
    write({"m/model-00001-of-00002.safetensors": GOOD})
    result = nantrace("scan", "m")
    assert result.returncode == 2
    assert "the shard m/model-00002-of-00002.safetensors is missing" in result.stderr
    assert nantrace("scan", "m/model-00001-of-00002.safetensors").returncode == 0


def entry(dtype="F32", shape=(1,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "it is empty"),
        (bytes(100), "begins with zeros"),
        (GOOD[:5], "is cut short"),
        (GOOD[:30], "is cut short"),
        (GOOD[:-1], f"it has {len(GOOD) - 1} bytes, and its header calls for {len(GOOD)}"),
        (GOOD + b"x", "1 stray byte after"),
        (GOOD.replace(b'"w"', b"'w'"), "not valid JSON"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"GGUF\x03\0\0\0" + bytes(40), "it is GGUF"),
        (b"\xff" * 64, "is not a safetensors file"),
        (with_header({"w": 3}), "lacks a sound dtype"),
        (with_header({"w": entry(shape=[-1])}, bytes(4)), "lacks a sound dtype"),
        (with_header({"w": entry(offsets=[4, 0])}, bytes(4)), "lacks a sound dtype"),
        (with_header({"w": entry(dtype="F12")}, bytes(4)), "dtype 'F12'"),
        (with_header({"w": entry(shape=[2**40, 2**40], offsets=[0, 0])}), "does not match"),
        (with_header({"a": entry(), "b": entry()}, bytes(4)), "does not begin where"),
    ],
)
def test_a_truncated_or_foreign_file_is_refused(nantrace, write, content, complaint):
    write({"model.safetensors": content})
    result = nantrace("scan", "model.safetensors")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("nantrace: model.safetensors")
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("path", "complaint"),
    [
        ("old/model.pt", "as torch.save()"),
        ("old", "holds no *.safetensors file"),
        ("pipe", "not a regular file"),
        ("absent", "No such file"),
        ("x.safetensors.index.json", "not an index of shards"),
    ],
)
def test_other_things_are_refused_and_the_rest_is_scanned(nantrace, write, path, complaint):
    write({"good.safetensors": GOOD, "old/notes": b"", "x.safetensors.index.json": b"{"})
    os.mkfifo(nantrace.folder / "pipe")
    with zipfile.ZipFile(nantrace.folder / "old/model.pt", "w") as archive:
        archive.writestr("data.pkl", "")

    result = nantrace("scan", path, "good.safetensors")

    assert result.returncode == 2
    assert complaint in result.stderr
    assert "  finite      good.safetensors" in result.stdout


def test_names_of_tensors_and_files_stay_text(nantrace, write):
    name = "\x1b[2J\n\udcff"
    write({f"m/{name}.safetensors": safetensors(**{"\x1b[2J\n": tensor(NAN)}), f"m/{name}.pt": b""})
    write({f"m/cut{name}.safetensors": GOOD[:-1]})

    result = nantrace("scan", "m")

    assert (result.stdout + result.stderr).count(r"\x1b[2J\x0a") == 5
    assert not {"\x1b", "\udcff"} & set(result.stdout + result.stderr)
