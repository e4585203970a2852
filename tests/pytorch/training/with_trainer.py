"""Usage: with_trainer.py MODEL PLANTS

Fine-tunes a language model through the transformers Trainer, once for each scenario and once for
each of PLANTS seeded modules. MODEL is a name on the hub, or `tiny` for a small untrained GPT-2.
"""

import json
import random
import sys
from pathlib import Path

import torch
import transformers
from plants import plant, plantable_modules
from runs import run_forked

SENTENCES = [
    "The ferry to the island leaves at seven, unless the fog is too thick to see the pier.",
    "My neighbour grows leeks, and every autumn she leaves a dozen of them on our step.",
    "A bicycle with one bent wheel has stood outside the library since the end of March.",
    "The night train was late again, so we played cards on the platform until it came.",
]
TOKENS = 8
RESUMED_AT = 40_000


def load(name):
    """The model, and token ids for each sentence."""
    if name == "tiny":
        config = transformers.GPT2Config(
            vocab_size=128, n_embd=32, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
        )
        return transformers.GPT2LMHeadModel(config), [list(text.encode()) for text in SENTENCES]
    if transformers.AutoConfig.from_pretrained(name).is_encoder_decoder:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    else:
        model = transformers.AutoModelForCausalLM.from_pretrained(name)
    return model, transformers.AutoTokenizer.from_pretrained(name)(SENTENCES).input_ids


def example(ids, padding):
    ids = ids[: TOKENS - padding]
    return {
        "input_ids": ids + [0] * padding,
        "attention_mask": [1] * len(ids) + [0] * padding,
        "labels": ids + [-100] * padding,
    }


def make_trainer(model, examples, **options):
    defaults = {
        "output_dir": "checkpoints",
        "use_cpu": True,
        "per_device_train_batch_size": 2,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
    arguments = transformers.TrainingArguments(**defaults | options)
    return transformers.Trainer(model, arguments, train_dataset=examples, eval_dataset=examples)


def train(trainer, **options):
    """Gives the Trainer's own log."""
    trainer.train(**options)
    return {"log": trainer.state.log_history}


class Sampler(transformers.TrainerCallback):
    """Generates a few tokens after each step, as people do to watch a model learn."""

    def on_step_end(self, args, state, control, model, **_):
        prompt = torch.tensor([[5, 6, 7]])
        model.eval()
        model.generate(prompt, min_new_tokens=3, max_new_tokens=3, pad_token_id=0)


def plant_in_micro_batch(trainer, step, micro_batch):
    """Spoils the logits in one training pass, counted from the start of this process."""
    passes = []
    trainer.model.register_forward_pre_hook(lambda model, _: passes.append(model.training))
    due = step * trainer.args.gradient_accumulation_steps + micro_batch
    plant(trainer.model.lm_head, "forward", lambda: sum(passes) == due)


def healthy(model, examples):
    return train(make_trainer(model, examples, max_steps=3))


def busy_trainer(model, examples):
    trainer = make_trainer(
        model,
        examples,
        max_steps=3,
        gradient_accumulation_steps=2,
        eval_strategy="steps",
        eval_steps=1,
        eval_on_start=True,
    )
    trainer.add_callback(Sampler())
    return trainer


def busy(model, examples):
    return train(busy_trainer(model, examples))


def busy_planted(model, examples):
    trainer = busy_trainer(model, examples)
    plant_in_micro_batch(trainer, step=2, micro_batch=2)
    return train(trainer)


def checkpointed(model, examples):
    """Saves after one step, and then dates the checkpoint as if it came from a long run."""
    truth = train(make_trainer(model, examples, max_steps=1, save_strategy="steps", optim="sgd"))
    state = Path("checkpoints/checkpoint-1/trainer_state.json")
    dated = {"global_step": RESUMED_AT, "log_history": []}
    state.write_text(json.dumps(json.loads(state.read_text()) | dated))
    return truth


def resumed(model, examples):
    trainer = make_trainer(
        model,
        examples,
        max_steps=RESUMED_AT + 3,
        gradient_accumulation_steps=2,
        optim="sgd",
        ignore_data_skip=True,
        warmup_steps=10,
    )
    plant_in_micro_batch(trainer, step=2, micro_batch=2)
    return train(trainer, resume_from_checkpoint="../checkpointed/checkpoints/checkpoint-1")


def planted(model, examples, path, phase, step, place):
    trainer = make_trainer(model, examples, max_steps=step + 1, optim="sgd")
    plant(model.get_submodule(path), phase, lambda: trainer.state.global_step == step, place)
    return train(trainer) | {"module": path, "phase": phase, "step": step}


def main(name, plants):
    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
    torch.manual_seed(0)
    model, sentences = load(name)
    examples = [example(ids, padding) for padding, ids in enumerate(sentences)]
    paths = plantable_modules(model, transformers.default_data_collator(examples))
    make_trainer(model, examples)  # imports what each fork would import again

    for scenario in (healthy, busy, busy_planted, checkpointed, resumed):
        run_forked(scenario.__name__, scenario, model, examples)

    seeded = random.Random(0)
    for index, path in enumerate(seeded.sample(paths, plants)):
        phase = ("forward", "backward")[index % 2]
        step, place = seeded.randrange(3), seeded.random()
        run_forked(f"planted-{index}", planted, model, examples, path, phase, step, place)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
