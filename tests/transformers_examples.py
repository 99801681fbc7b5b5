"""`make examples` runs this: the two examples that need Transformers, on tiny models made here."""

import json
import sys
from pathlib import Path

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    LlamaConfig,
    LlamaForCausalLM,
    MambaConfig,
    PreTrainedTokenizerFast,
    RwkvConfig,
)
from trl.chat_template_utils import qwen2_5_chat_template

from pyramid_agents import load_result
from pyramid_env import Game, rules_text, to_text

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
import grpo
import likelihood

FOLDER = Path(sys.argv[1])
MODEL = str(FOLDER / "model")
PROMPTS = [
    f"{rules_text('mini')}\n\n{to_text(Game('mini', deal=deal).observe(), 'mini')}"
    for deal in range(9)
]


def make_model():
    """It plays one of three moves at random. Each whole tool call is one of its tokens."""
    words = ByteLevelBPETokenizer()
    words.train_from_iterator(PROMPTS, min_frequency=1, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words._tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=qwen2_5_chat_template,
    )
    calls = [
        f"<tool_call>\n{json.dumps({'name': 'play', 'arguments': {'answer': move}})}\n</tool_call>"
        for move in ("Move: draw", "Move: A Q", "Move: K")
    ]
    tokenizer.add_tokens(calls)
    calls, end = tokenizer.convert_tokens_to_ids(calls), tokenizer.eos_token_id
    model = LlamaForCausalLM(
        LlamaConfig(
            vocab_size=len(tokenizer),
            hidden_size=16,
            intermediate_size=16,
            num_hidden_layers=1,
            num_attention_heads=1,
            initializer_range=0.2,  # Enough for what it has read to change its scores.
            eos_token_id=end,
        )
    )
    with torch.no_grad():  # A call follows any other token, and the end of the turn follows a call.
        inputs, outputs = model.get_input_embeddings().weight, model.lm_head.weight
        inputs[:, 0], inputs[calls, 0] = 20, -20
        outputs[calls], outputs[calls, 0], outputs[end, 0] = 0, 5, -5
    model.save_pretrained(MODEL)
    tokenizer.save_pretrained(MODEL)


def recurrent_model(kind):
    folder, tokenizer = str(FOLDER / kind.model_type), AutoTokenizer.from_pretrained(MODEL)
    config = kind(vocab_size=len(tokenizer), hidden_size=16, num_hidden_layers=2)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def check_likelihoods(model):
    player, moves = likelihood.Likeliest(likelihood.Config(model)), ["remove A and Q", "draw"]
    assert (player.rules_cache is not None) == (model == MODEL)
    plain = []  # With no cache.
    for move in moves:
        tokens = torch.tensor([player.encode(PROMPTS[8], f"Move: {move}")])
        labels = tokens.clone()
        labels[0, : len(player.encode(PROMPTS[8], "Move:"))] = -100
        plain.append(-player.model(tokens, labels=labels).loss.item() * (labels >= 0).sum())
    cached = torch.tensor(player.log_likelihoods(PROMPTS[8], moves))
    torch.testing.assert_close(cached, torch.tensor(plain))
    assert [*player(PROMPTS[8:])] == [f"Move: {moves[cached.argmax()]}"]


def check_scoring():
    assert likelihood.main(likelihood.Config(MODEL, deals=4, json=FOLDER / "result.json")) == 0
    assert load_result(FOLDER / "result.json")["model"].regret is not None


def check_grpo():
    out = str(FOLDER / "tuned")
    grpo.main(grpo.Config(MODEL, steps=3, games=4, max_tokens=600, out=out))
    before, after = (LlamaForCausalLM.from_pretrained(at).lm_head.weight for at in (MODEL, out))
    assert not before.equal(after)  # They move only if the games earned different rewards.


torch.manual_seed(0)
make_model()
for each in (MODEL, recurrent_model(MambaConfig), recurrent_model(RwkvConfig)):
    check_likelihoods(each)
check_scoring()
check_grpo()
