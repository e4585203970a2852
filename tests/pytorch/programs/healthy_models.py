"""Trains and runs tiny models of well-known families on padded batches. All are healthy."""

import multiprocessing

import torch
import transformers as hf

STEPS = 8
VOCABULARY, ROWS, LENGTH, PAD = 64, 3, 10, 0
PRECISIONS = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}
TOKENS = {"vocab_size": VOCABULARY, "pad_token_id": PAD, "bos_token_id": 1, "eos_token_id": 2}
STACK = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 4}


def padded_text(on_left=False):
    lengths = torch.tensor([[LENGTH], [6], [3]])
    mask = torch.arange(LENGTH) < lengths
    mask = mask.flip(1) if on_left else mask
    tokens = torch.randint(3, VOCABULARY, (ROWS, LENGTH)).masked_fill(~mask, PAD)
    labels = tokens.masked_fill(~mask, -100)
    return {"input_ids": tokens, "attention_mask": mask.long(), "labels": labels}


def prompts():
    return padded_text(on_left=True)


def images():
    return {"pixel_values": torch.randn(ROWS, 3, 16, 16), "labels": torch.randint(2, (ROWS,))}


def speech():
    mask = torch.arange(16) < torch.tensor([[16], [12], [6]])
    features = torch.randn(ROWS, 8, 16) * mask[:, None]
    labels = padded_text()["labels"]
    return {"input_features": features, "attention_mask": mask.long(), "labels": labels}


def gpt2():
    return hf.GPT2Config(n_embd=32, n_layer=2, n_head=4, n_positions=32, **TOKENS)


def llama():
    return hf.LlamaConfig(num_key_value_heads=2, **STACK, **HEADS, **TOKENS)


def mixtral():
    experts = {"num_local_experts": 4, "num_key_value_heads": 2}
    return hf.MixtralConfig(**experts, **STACK, **HEADS, **TOKENS)


def mamba():
    return hf.MambaConfig(state_size=4, hidden_size=16, num_hidden_layers=2, **TOKENS)


def bert():
    return hf.BertConfig(**STACK, **HEADS, **TOKENS)


def t5():
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4}
    return hf.T5Config(decoder_start_token_id=PAD, **sizes, **TOKENS)


def resnet():
    return hf.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])


def whisper():
    half = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sizes = {f"{side}_{name}": half[name] for side in ("encoder", "decoder") for name in half}
    return hf.WhisperConfig(
        d_model=16,
        num_mel_bins=8,
        max_source_positions=8,
        max_target_positions=24,
        decoder_start_token_id=1,
        suppress_tokens=[5, 6],
        begin_suppress_tokens=[2],
        **sizes,
        **TOKENS,
    )


# A family's configuration, its class, and its batches.
FAMILIES = {
    "gpt2": (gpt2, "AutoModelForCausalLM", prompts),
    "llama": (llama, "AutoModelForCausalLM", prompts),
    "mixtral": (mixtral, "AutoModelForCausalLM", prompts),
    "mamba": (mamba, "AutoModelForCausalLM", prompts),
    "bert": (bert, "AutoModelForMaskedLM", padded_text),
    "t5": (t5, "AutoModelForSeq2SeqLM", padded_text),
    "resnet": (resnet, "AutoModelForImageClassification", images),
    "whisper": (whisper, "AutoModelForSpeechSeq2Seq", speech),
}


def train(model, next_batch, autocast, scaler):
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(STEPS):
        batch = next_batch()
        with autocast:
            loss = model(**batch).loss
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        print(loss.item(), norm.item())


def infer(model, batch):
    print(model(**batch).loss.item())
    del batch["labels"]
    if not model.can_generate():
        print(model(**batch).logits.argmax(-1).tolist())
        return
    for strategy in ({}, {"do_sample": True, "top_k": 5, "top_p": 0.9}):
        found = model.generate(
            **batch, **strategy, max_new_tokens=3, output_scores=True, return_dict_in_generate=True
        )
        print(found["sequences"].tolist(), [row.cpu().tolist() for row in found["scores"]])


def train_and_infer(device, model, make_batch, dtype):
    def next_batch():
        return {name: tensor.to(device) for name, tensor in make_batch().items()}

    autocast = torch.autocast(device, dtype=dtype, enabled=dtype is not None)
    scaler = torch.amp.GradScaler(device, init_scale=2.0**20, enabled=dtype == torch.float16)
    train(model.to(device).train(), next_batch, autocast, scaler)
    with torch.no_grad(), autocast:
        infer(model.eval(), next_batch())


def run(device, family, attention):
    """Each precision runs in a fork, so that transformers is imported once."""
    configure, class_name, make_batch = FAMILIES[family]
    options = {"attn_implementation": attention} if attention else {}
    model = getattr(hf, class_name).from_config(configure(), **options)
    for dtype in PRECISIONS.values():
        fork = multiprocessing.get_context("fork").Process(
            target=train_and_infer, args=(device, model, make_batch, dtype)
        )
        fork.start()
        fork.join()
        assert fork.exitcode == 0
