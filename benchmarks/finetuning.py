"""Fine-tuning pretrained models from Hugging Face, which are downloaded on the first run (2 GB).

A step is the forward pass, the backward pass, clipping and AdamW, in f32 and without dropout. PyTorch runs eagerly,
with its fused optimiser, as the `Trainer` of `transformers` has it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial

LEARNING_RATE, WEIGHT_DECAY, LONGEST_GRADIENT = 2e-5, 0.01, 1.0
IGNORED = -100
Task = tuple[Any, dict[str, Any]]
"""A model, and the keyword arguments for which it gives a loss."""


def pretrained(kind: str, repository: str, **config: Any) -> Any:
    os.environ.setdefault("USE_HUB_KERNELS", "0")
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    return getattr(transformers, f"AutoModelFor{kind}").from_pretrained(repository, dtype=torch.float32, **config)


def tokens(*shape: int) -> Any:
    import torch

    return torch.randint(1000, 30000, shape)


def sentences(count: int) -> dict[str, Any]:
    """Of 128 tokens. All but the first end in padding."""
    mask = (ids := tokens(count, 128)).new_ones(ids.shape)
    mask[1:, 96:] = 0
    return {"input_ids": ids, "attention_mask": mask}


def text_classifier(repository: str) -> Task:
    return pretrained("SequenceClassification", repository), sentences(4) | {"labels": tokens(4) % 2}


def image_classifier(repository: str, count: int) -> Task:
    import torch

    model = pretrained("ImageClassification", repository, num_labels=10, ignore_mismatched_sizes=True)
    return model, {"pixel_values": torch.randn(count, 3, 224, 224), "labels": tokens(count) % 10}


def language_model_with_lora(repository: str, **options: Any) -> Task:
    import peft

    model = pretrained("CausalLM", repository, use_cache=False)
    config = peft.LoraConfig(r=8, lora_alpha=16, init_lora_weights=False, **options)  # no factor starts as zeros
    model, batch = peft.get_peft_model(model, config), sentences(2)
    return model, batch | {"labels": batch["input_ids"].where(batch["attention_mask"] == 1, IGNORED)}


def translator(repository: str) -> Task:
    return pretrained("Seq2SeqLM", repository, use_cache=False), sentences(2) | {"labels": tokens(2, 32)}


def transcriber(repository: str) -> Task:
    import torch

    model = pretrained("SpeechSeq2Seq", repository, use_cache=False)
    return model, {"input_features": torch.randn(1, 80, 3000) / 2, "labels": tokens(1, 32)}


def sample_of(moments: Mapping[str, Any]) -> np.ndarray:
    """After one step, Adam's first moments are a tenth of the clipped gradient. A copy of all would raise the peak."""
    return np.concatenate([np.asarray(moments[name]).flat[::101] for name in sorted(moments)])


def pullback_trial(task: Callable[[], Task]) -> Trial:
    import pullback as pb

    model, batch = task()
    forward, frozen = pb.from_torch(model.eval(), (), batch)
    params = {name: frozen.pop(name) for name, weight in model.named_parameters() if weight.requires_grad}
    del model
    adamw = pb.optim.adamw(LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    optimizer = pb.optim.chain(pb.optim.clip_by_global_norm(LONGEST_GRADIENT), adamw)
    state: Any = optimizer.init(params)

    @pb.jit(donate_argnums=(0, 1))
    def step(params: Any, state: Any, frozen: Any, batch: Any) -> tuple[Any, ...]:
        loss, gradients = pb.value_and_grad(lambda params: forward(params | frozen, **batch).loss)(params)
        updates, state = optimizer.update(gradients, state, params)
        return pb.optim.apply_updates(params, updates), state, loss

    def run() -> float:
        nonlocal params, state
        params, state, loss = step(params, state, frozen, batch)
        return float(loss)

    return Trial(run, lambda loss: [loss, sample_of(state[1][0].mu)])


def torch_trial(task: Callable[[], Task]) -> Trial:
    import torch

    model, batch = task()
    params = {name: weight for name, weight in model.eval().named_parameters() if weight.requires_grad}
    optimizer = torch.optim.AdamW(params.values(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)

    def run() -> float:
        (loss := model(**batch).loss).backward()
        torch.nn.utils.clip_grad_norm_(params.values(), LONGEST_GRADIENT)
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    return Trial(run, lambda loss: [loss, sample_of({n: optimizer.state[p]["exp_avg"] for n, p in params.items()})])


def fine_tuning(task: Callable[..., Task], *arguments: Any, **options: Any) -> Case:
    task = partial(task, *arguments, **options)
    contenders = {"pullback": partial(pullback_trial, task), "torch": partial(torch_trial, task)}
    return Case(contenders, tolerance=(1e-4, 2e-2), counts_whole_process=True)


CASES = {
    "distilbert": fine_tuning(text_classifier, "distilbert/distilbert-base-uncased"),
    "vit": fine_tuning(image_classifier, "google/vit-base-patch16-224", 2),
    "smollm-lora": fine_tuning(
        language_model_with_lora, "HuggingFaceTB/SmolLM2-135M-Instruct", target_modules=["q_proj", "v_proj"]
    ),
    "gpt2-lora": fine_tuning(
        language_model_with_lora, "distilbert/distilgpt2", target_modules=["c_attn"], fan_in_fan_out=True
    ),
    "t5": fine_tuning(translator, "google-t5/t5-small"),
    "whisper": fine_tuning(transcriber, "openai/whisper-tiny"),
}
