"""What a GGUF file says of itself, read without loading llama.cpp."""

import struct
from pathlib import Path
from typing import BinaryIO

from notewright.errors import ModelError

# By GGUF's type number.
NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
STRING, ARRAY = 8, 9


def _number(file: BinaryIO, form: str) -> int:
    number: int = struct.unpack(f"<{form}", file.read(struct.calcsize(form)))[0]
    return number


def _skip(file: BinaryIO, kind: int, count: int = 1) -> None:
    if kind in NUMBERS:
        file.seek(count * struct.calcsize(NUMBERS[kind]), 1)
    elif kind == STRING:
        for _ in range(count):
            file.seek(_number(file, "Q"), 1)
    elif kind == ARRAY and count == 1:
        _skip(file, _number(file, "I"), _number(file, "Q"))
    else:
        raise ValueError(kind)


def trained_window(path: Path) -> int:
    try:
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                file.seek(16)
                for _ in range(_number(file, "Q")):
                    key, kind = file.read(min(_number(file, "Q"), 2**16)), _number(file, "I")
                    if key.endswith(b".context_length"):
                        return int(_number(file, NUMBERS[kind]))
                    _skip(file, kind)
    except OSError as error:
        raise ModelError(f"Cannot read the model file {path}: {error.strerror}. Check the path.") from error
    except (struct.error, ValueError, KeyError, OverflowError):
        pass
    raise ModelError(f"{path} is not a language model in GGUF format, or it is damaged. Download it again.")
