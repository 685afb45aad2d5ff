"""Downloads a model and writes it as a GGUF file: convert.py chat|embedder FILE.

llama.cpp's own converter needs PyTorch, which is many times the size of the models.
"""

import base64
import json
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download


def add_llama(out: gguf.GGUFWriter, config: dict, tokenizer: dict, path: Path) -> None:
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_add_bos_token(False)
    # The model's own template leaves tools out.
    out.add_chat_template(Path(__file__).with_name("chat.jinja").read_text(encoding="utf-8"))

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with gguf.utility.SafetensorsLocal(path) as tensors:
        for name, tensor in tensors.items():
            weights = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(tensor.shape)
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                # For rotary positions, Transformers pairs a head's two halves and llama.cpp pairs neighbours.
                weights = np.swapaxes(weights.reshape(-1, 2, head_size // 2, weights.shape[1]), 1, 2).reshape(weights.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
            out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def add_bert(out: gguf.GGUFWriter, config: dict, tokenizer: dict, path: Path) -> None:
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_token_type_count(config["type_vocab_size"])
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)

    tokens, scores = zip(*tokenizer["model"]["vocab"], strict=True)
    types = {token["content"]: gguf.TokenType.CONTROL for token in tokenizer["added_tokens"]} | {"<unk>": gguf.TokenType.UNKNOWN}
    out.add_tokenizer_model("t5")  # llama.cpp's name for a unigram model.
    out.add_tokenizer_pre("default")
    out.add_token_list(tokens)
    out.add_token_scores(scores)
    out.add_token_types([types.get(t, gguf.TokenType.NORMAL) for t in tokens])
    out.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    out.add_add_space_prefix(True)
    out.add_remove_extra_whitespaces(True)
    out.add_bos_token_id(tokens.index("<s>"))
    out.add_eos_token_id(tokens.index("</s>"))
    out.add_pad_token_id(tokens.index("<pad>"))
    out.add_unk_token_id(tokens.index("<unk>"))
    out.add_add_bos_token(True)
    out.add_add_eos_token(True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    with gguf.utility.SafetensorsLocal(path) as tensors:
        for name, tensor in tensors.items():
            if name.startswith("pooler.") or name.endswith("position_ids"):
                continue
            weights = tensor.mmap_bytes().view(np.float32).reshape(tensor.shape)
            if "word_embeddings" in name:
                weights = weights[: len(tokens)]  # It has spare rows, which llama.cpp refuses.
            exact = weights.ndim == 1 or "position" in name or "token_type" in name
            kind = gguf.GGMLQuantizationType.F32 if exact else gguf.GGMLQuantizationType.Q8_0
            out.add_tensor(names.get_name(name, try_suffixes=[".weight", ".bias"]), gguf.quantize(weights, kind), raw_dtype=kind)


MODELS = {
    "chat": ("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", "llama", add_llama),
    "embedder": ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", "bert", add_bert),
}


def main(which: str, target: str) -> None:
    model, revision, architecture, add_architecture = MODELS[which]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        snapshot_download(model, revision=revision, local_dir=source, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"])
        config, tokenizer = (json.loads((source / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
        out = gguf.GGUFWriter(target, architecture)
        out.add_name(model)
        out.add_context_length(config["max_position_embeddings"])
        out.add_embedding_length(config["hidden_size"])
        out.add_feed_forward_length(config["intermediate_size"])
        out.add_block_count(config["num_hidden_layers"])
        out.add_head_count(config["num_attention_heads"])
        add_architecture(out, config, tokenizer, source / "model.safetensors")
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
        out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
