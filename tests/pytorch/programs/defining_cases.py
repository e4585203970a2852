"""Runs the scripts in tests/cases, and a published model that overflows fp16 by itself."""

import runpy
import sys
from pathlib import Path

import torch

CASES = Path(__file__).resolve().parents[2] / "cases"
PROMPT = "Translate to German: The ferry to the island leaves at seven, unless the fog is thick."


def script(device, name):
    sys.argv = [str(CASES / f"{name}.py"), "--device", device]
    runpy.run_path(sys.argv[0], run_name="__main__")


def run_in_fp32(module):
    module.float()
    module.register_forward_pre_hook(lambda _, inputs: tuple(x.float() for x in inputs))


def published_model_in_fp16(_device, folder, widened):
    """Also gives the greatest magnitude that each of the `widened` modules wrote in fp32."""
    import transformers

    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).half()
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(PROMPT, return_tensors="pt")
    magnitudes = {}
    for name in widened:
        module = model.get_submodule(name)
        run_in_fp32(module)
        module.register_forward_hook(
            lambda _module, _inputs, out, name=name: magnitudes.update(
                {name: out.abs().max().item()}
            )
        )
    with torch.no_grad():
        loss = model(**inputs, labels=inputs.input_ids[:, :4]).loss.item()
    return {"loss": loss, "magnitudes": magnitudes}


def under_trainer(_device):
    """Gives the losses that Trainer logged, though the third is NaN."""
    import transformers

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.linear = torch.nn.Linear(2, 1)

        def forward(self, x):
            return {"loss": self.linear(x.sqrt()).square().mean()}

    arguments = transformers.TrainingArguments(
        "out",
        use_cpu=True,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=2,
        max_steps=3,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )

    class Samples(torch.utils.data.IterableDataset):
        def __iter__(self):
            return ({"x": torch.tensor([4.5 - i, 1.0])} for i in range(6))

    trainer = transformers.Trainer(Model(), arguments, train_dataset=Samples())
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
