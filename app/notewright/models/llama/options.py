"""How llama.cpp is set up. tests/benchmarks/runtime.py measures each default against the alternative."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    window: int
    threads: int
    batch: int = 128
    flash_attention: bool = False
    # Halves the memory and the saved states. It needs flash attention.
    quantised_cache: bool = False
    # Rearrange the weights as they load, instead of mapping the file: a slower start, and faster reading.
    repack: bool = True
    batch_forced: bool = True
    draft: bool = True
