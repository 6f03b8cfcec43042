"""Messages to tokens and tokens to bytes, for one model file."""

import ctypes
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import jinja2
import llama_cpp
import llguidance
import llguidance.llamacpp
from jinja2.sandbox import ImmutableSandboxedEnvironment

from notewright.errors import ModelError

# Role and text.
Turns = tuple[tuple[str, str], ...]

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n"
)
# Breaks up a control token in a message until the prompt is tokenised. No valid text holds a lone surrogate.
MARK = "\ud800"


def shared_length(a: Sequence[int], b: Sequence[int]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _refuse(message: str) -> None:
    raise jinja2.TemplateError(message)


class Vocabulary:
    def __init__(self, path: str) -> None:
        # Loaded apart from the weights, so that it is ready while they still load.
        params = llama_cpp.llama_model_default_params()
        params.vocab_only = True
        model = llama_cpp.llama_model_load_from_file(path.encode(), params)
        if not model:
            raise ModelError(f"llama.cpp cannot read {path}. It is damaged, or too new for this llama.cpp.")
        self._vocab: Any = llama_cpp.llama_model_get_vocab(model)
        self._plain = lru_cache(4096)(self.tokenize)
        self.piece = lru_cache(None)(self._piece)
        self.head = lru_cache(256)(self._head)

        special = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
        self._controls: dict[str, int] = {}
        self._strips: set[int] = set()
        self.ends: list[int] = []
        for token in range(llama_cpp.llama_vocab_n_tokens(self._vocab)):
            kind = llama_cpp.llama_vocab_get_attr(self._vocab, token)
            if kind & special and llama_cpp.llama_vocab_is_eog(self._vocab, token):
                self.ends.append(token)
            if kind & llama_cpp.LLAMA_TOKEN_ATTR_CONTROL and (text := self._text(token)):
                self._controls[text] = token
                if kind & llama_cpp.LLAMA_TOKEN_ATTR_RSTRIP:
                    self._strips.add(token)
        bos, eos = llama_cpp.llama_vocab_bos(self._vocab), llama_cpp.llama_vocab_eos(self._vocab)
        self.ends = self.ends or [eos]
        self._start = [bos] if llama_cpp.llama_vocab_get_add_bos(self._vocab) else []
        names = "|".join(map(re.escape, sorted(self._controls, key=len, reverse=True))) or "(?!)"
        self._control = re.compile(f"({names})")

        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        source = llama_cpp.llama_model_chat_template(model, None)
        try:
            self._template = jinja.from_string(
                source.decode(errors="replace") if source else CHATML,
                globals={
                    "bos_token": self._text(bos),
                    "eos_token": self._text(eos),
                    "add_generation_prompt": True,
                    "enable_thinking": False,
                    "raise_exception": _refuse,
                    "strftime_now": lambda form: datetime.now().strftime(form),
                },
            )
        except jinja2.TemplateError as error:
            raise ModelError(f"The chat template in {path} is faulty: {error}. Use another file.") from error

    def _text(self, token: int) -> str:
        return (
            llama_cpp.llama_vocab_get_text(self._vocab, token).decode(errors="replace") if token >= 0 else ""
        )

    def _piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        size = llama_cpp.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, False)
        return buffer.raw[: max(size, 0)]

    def tokenize(self, text: str) -> list[int]:
        """As plain text: what looks like a control token is spelled out."""
        data = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (len(data) + 4))()
        size = llama_cpp.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, False)
        return list(tokens[:size])

    def continuation(self, text: str) -> list[int]:
        """Without the space that some tokenizers put before a text."""
        newline, tokens = self._plain("\n"), self._plain("\n" + text)
        return tokens[len(newline) :] if tokens[: len(newline)] == newline else self._plain(text)

    def prompt(self, turns: Turns) -> list[int]:
        messages = [{"role": role, "content": self._defuse(text)} for role, text in turns]
        try:
            rendered = self._template.render(messages=messages)
        except (jinja2.TemplateError, TypeError) as error:
            raise ModelError(
                f"The model's chat template refused the prompt: {error}. Use another model."
            ) from error
        tokens: list[int] = []
        for number, part in enumerate(self._control.split(rendered)):
            if number % 2:
                tokens.append(self._controls[part])
            elif text := part.lstrip() if tokens and tokens[-1] in self._strips else part:
                tokens += self._plain(text.replace(MARK, ""))
        return tokens if tokens[:1] == self._start else self._start + tokens

    def _defuse(self, text: str) -> str:
        return self._control.sub(lambda found: MARK.join(found[0]), text)

    def _head(self, turns: Turns) -> list[int]:
        """The tokens that begin every prompt in which a person's message follows these turns."""
        if turns[-1][0] == "user":
            return self.prompt(turns)
        one, other = (self.prompt((*turns, ("user", text))) for text in "ab")
        return one[: shared_length(one, other)]

    @cached_property
    def guide(self) -> llguidance.LLTokenizer:
        # Slices make a mask for free text a little quicker, and this several times slower to build.
        return llguidance.llamacpp.lltokenizer_from_vocab(self._vocab, eos_token=self.ends, slices=[])
