"""Usage: checkpoints_by_pytorch.py MODEL FOLDER

Puts forms of a published checkpoint into sub-folders of FOLDER, and prints as JSON what PyTorch
finds in each tensor of each.
"""

import json
import random
import shutil
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, save_torch_state_dict
from safetensors.torch import load_file

# The top half of an fp32 number: NaN, +Inf, -Inf, and a value too large for fp16.
DAMAGE = [b"\xc0\x7f", b"\x80\x7f", b"\x80\xff", b"\x00\x70"]


def damage(path):
    generator = random.Random(0)
    size = path.stat().st_size
    with path.open("r+b") as file:
        for top in DAMAGE * 3:
            file.seek(size - 4 * generator.randrange(1, size // 5))
            file.write(b"\0\0" + top)


def describe(tensor):
    wide = tensor.double() if tensor.dtype == torch.float64 else tensor.float()
    finite = wide[wide.isfinite()]
    bad = (~wide.isfinite()).nonzero()
    return {
        "shape": list(tensor.shape),
        "nan": int(wide.isnan().sum()),
        "pos_inf": int(wide.isposinf().sum()),
        "neg_inf": int(wide.isneginf().sum()),
        "first_bad": bad[0].tolist() if len(bad) else None,
        "min": finite.min().item() if len(finite) else None,
        "max": finite.max().item() if len(finite) else None,
        "would_overflow": int(finite.half().isinf().sum()),
        "would_vanish": bool(finite.any() and not finite.half().any()),
    }


def describe_folder(folder):
    return {
        name: describe(tensor)
        for file in folder.glob("*.safetensors")
        for name, tensor in load_file(file).items()
        if tensor.is_floating_point()
    }


def narrowed(tensors):
    formats = [torch.float16, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2]
    return {
        name: tensor.to(formats[i % len(formats)])
        for i, (name, tensor) in enumerate(tensors.items())
    }


def main(model, folder):
    published = hf_hub_download(model, "model.safetensors")
    forms = {name: folder / name for name in ("whole", "damaged", "sharded")}
    for form in forms.values():
        form.mkdir()
    (forms["whole"] / "model.safetensors").symlink_to(published)
    damaged = Path(shutil.copyfile(published, forms["damaged"] / "model.safetensors"))
    damage(damaged)
    save_torch_state_dict(narrowed(load_file(damaged)), forms["sharded"], max_shard_size="10MB")
    print(json.dumps({name: describe_folder(form) for name, form in forms.items()}))


main(sys.argv[1], Path(sys.argv[2]))
