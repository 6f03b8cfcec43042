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
    # Rearrange the weights for this CPU as they load.
    repack: bool = False
    # Mapped weights that are then repacked count twice in the process's memory.
    mmap: bool = True
    batch_forced: bool = True
    draft: bool = True
