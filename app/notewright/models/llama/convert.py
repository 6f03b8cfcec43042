"""A child process that turns SmolLM2's safetensors into a Q4_K_M GGUF file, one tensor at a time.

Usage: FOLDER TARGET. It prints "done total" lines as it goes.
"""

import ctypes
import json
import re
import struct
import sys
import threading
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np

from notewright.models.catalogue import cores
from notewright.models.llama.parent import lines_from_parent


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer, config = _json(folder / "tokenizer.json"), _json(folder / "tokenizer_config.json")
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids[config["bos_token"]])
    writer.add_eos_token_id(ids[config["eos_token"]])
    writer.add_unk_token_id(ids[config["unk_token"]])
    writer.add_pad_token_id(ids[config["pad_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(config["chat_template"])


def write_gguf(folder: Path, target: Path) -> None:
    config = _json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, folder)
    with (folder / "model.safetensors").open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        tensors = json.loads(file.read(header_size))
        tensors.pop("__metadata__", None)
        for name, tensor in tensors.items():
            known = names.get_name(name, try_suffixes=(".weight",))
            if known is None or tensor["dtype"] != "BF16":
                raise ValueError(f"Cannot convert the {tensor['dtype']} tensor {name}")
            shape, count = tensor["shape"], int(np.prod(tensor["shape"]))
            if len(shape) == 1:
                writer.add_tensor_info(known, shape, np.dtype(np.float32), count * 4)
            else:
                writer.add_tensor_info(
                    known, shape, np.dtype(np.uint16), count * 2, gguf.GGMLQuantizationType.BF16
                )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tensors.items():
            start, stop = tensor["data_offsets"]
            file.seek(8 + header_size + start)
            data: Any = np.frombuffer(file.read(stop - start), "<u2").reshape(tensor["shape"])
            if data.ndim == 1:
                data = (data.astype(np.uint32) << 16).view(np.float32)
            elif count := heads.get(name.split(".")[-2], 0):
                # llama.cpp rotates neighbouring rows of a head; the checkpoint rotates its two halves.
                data = data.reshape(count, 2, -1, data.shape[1]).swapaxes(1, 2).reshape(data.shape)
            writer.write_tensor_data(data)
    writer.close()


def quantise(source: Path, target: Path) -> None:
    def log(level: int, text: bytes, data: object) -> None:
        if step := re.match(rb"\[ *(\d+)/ *(\d+)\]", text):
            print(int(step[1]), int(step[2]), flush=True)
        elif b"failed" in text:
            sys.stderr.buffer.write(text)

    callback = llama_cpp.llama_log_callback(log)
    llama_cpp.llama_log_set(callback, ctypes.c_void_p(0))
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    params.nthread = cores()
    if llama_cpp.llama_model_quantize(str(source).encode(), str(target).encode(), ctypes.pointer(params)):
        sys.exit("Quantising failed")


if __name__ == "__main__":
    threading.Thread(target=list, args=(lines_from_parent(),), daemon=True).start()
    folder = Path(sys.argv[1])
    write_gguf(folder, folder / "bf16.gguf")
    quantise(folder / "bf16.gguf", Path(sys.argv[2]))
