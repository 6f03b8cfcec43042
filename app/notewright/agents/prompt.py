"""Fitting a prompt into the model's window. Whatever is left out is said, to the model and to the person."""

from collections.abc import Callable, Sequence
from typing import Any

from notewright.errors import BadInput
from notewright.models.base import Message, Model

CUT_MARK = "\n[The rest is left out: it does not fit.]"
MESSAGE_TOKENS = 6
MOST_REPLY_TOKENS = 1024


class Budget:
    """Hands out the window's tokens, keeping room for the reply."""

    def __init__(self, model: Model, tell: Callable[[str], None]) -> None:
        self._model = model
        self._tell = tell
        self.reply = min(model.info.window // 5, MOST_REPLY_TOKENS)
        self.left = model.info.window - self.reply - 4 * MESSAGE_TOKENS

    def cost(self, *texts: str) -> int:
        return sum(self._model.count(text) + MESSAGE_TOKENS for text in texts)

    def require(self, what: str, *texts: str) -> None:
        """Spend on text that cannot be cut."""
        if (needed := self.cost(*texts)) > self.left:
            raise BadInput(
                f"{what} takes about {needed:,} tokens, and the model's window of "
                f"{self._model.info.window:,} has room for {max(self.left, 0):,}. "
                "Shorten it, or raise the window size in the settings."
            )
        self.left -= needed

    def fit(self, what: str, text: str, share: float) -> str:
        """As much of the text as fits in a share of what is left."""
        if not text:
            return ""
        room, kept = int(self.left * share), text
        while kept and (needed := self.cost(kept if kept is text else kept + CUT_MARK)) > room:
            kept = kept[: max(int(len(kept) * room / needed * 0.95), 0)]
        if kept is not text:
            self._tell(f"Only the first {len(kept) * 100 // len(text)}% of {what} fits the model's window.")
            kept += CUT_MARK
        self.left -= self.cost(kept)
        return kept

    def clip(self, text: str, most: int) -> str:
        """Its start, in at most so many tokens. It is for text whose loss need not be told."""
        while text and (needed := self.cost(text)) > min(most, self.left):
            text = text[: max(int(len(text) * min(most, self.left) / needed * 0.95), 0)]
        self.left -= self.cost(text) if text else 0
        return text

    def history(self, turns: Sequence[dict[str, Any]], most: int) -> list[Message]:
        """The latest turns that fit in what is left, and in `most` tokens."""
        room = min(self.left, most)
        messages: list[Message] = []
        for turn in reversed(turns):
            if (needed := self.cost(turn["message"], turn["answer"])) > room:
                break
            room -= needed
            self.left -= needed
            messages[:0] = Message("user", turn["message"]), Message("assistant", turn["answer"])
        return messages
