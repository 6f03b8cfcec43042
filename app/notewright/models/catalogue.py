"""The bundled models and where they come from, read from resources/models.json."""

import os
from functools import cache
from pathlib import Path, PurePosixPath

import psutil
from pydantic import BaseModel

from notewright.errors import BadInput
from notewright.folders import cache_dir, read_text, shipped


class File(BaseModel):
    path: str
    # For the offer and the space check. A download is checked against the length that the server states.
    size: int
    # Without one, the hash that the hub publishes is used.
    sha256: str = ""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


class Source(BaseModel):
    repo: str
    revision: str = "main"
    files: list[File]
    # The files are safetensors, to be converted to GGUF.
    convert: bool = False

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def folder(self) -> Path:
        """Where the files are kept, for a source that is used as it comes."""
        return models_dir() / PurePosixPath(self.repo).name

    def is_downloaded(self) -> bool:
        return all((self.folder / file.name).is_file() for file in self.files)


class Entry(BaseModel):
    name: str
    description: str
    sources: list[Source]
    min_memory_gb: float = 0
    min_cores: int = 0
    # The model to fetch instead when every source refuses.
    fallback: str = ""

    @property
    def path(self) -> Path:
        return models_dir() / f"{self.name}.gguf"


class Catalogue(BaseModel):
    # Best first.
    models: list[Entry]
    embedder: Source
    multilingual: Source

    def entry(self, name: str) -> Entry:
        for entry in self.models:
            if entry.name == name:
                return entry
        names = ", ".join(f"bundled:{entry.name}" for entry in self.models)
        raise BadInput(f"There is no bundled model called {name!r}. Choose from {names}.")

    def recommended(self) -> Entry:
        memory_gb = psutil.virtual_memory().total / 2**30
        return next(e for e in self.models if e.min_memory_gb <= memory_gb and e.min_cores <= cores())

    def largest_download(self, entry: Entry) -> int:
        """Bytes to fetch if sources refuse and the worst one is used."""
        fallback = self.largest_download(self.entry(entry.fallback)) if entry.fallback else 0
        return max(fallback, *(source.size for source in entry.sources))

    @property
    def embedder_dir(self) -> Path:
        return self.embedder.folder

    def has_embedder(self) -> bool:
        return self.embedder.is_downloaded()


@cache
def catalogue() -> Catalogue:
    return Catalogue.model_validate_json(read_text(shipped("resources") / "models.json"))


def models_dir() -> Path:
    return cache_dir() / "models"


def cores() -> int:
    """Physical cores that this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    physical = psutil.cpu_count(logical=False) or allowed
    # Two virtual CPUs are often reported as one core, yet both help.
    return min(allowed, max(physical, 2))


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
