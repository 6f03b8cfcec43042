"""A model that replies as a test tells it to."""

import json
import math

from notewright.models.base import ModelInfo, Reply, Scores, Tokens, ToolCall
from notewright.runs.events import Text


def call(name, /, **args):
    return Reply("", (ToolCall(name, args, "call"),))


class Scripted:
    """Each reply is a text, a Reply, an exception, or a function of (request, cancel, listen) giving one.

    Under the guided strategy a decision takes a choice's name or {name: probability}, and a fill a dict.
    """

    def __init__(self, *replies, native_tools=True, window=8192, local=True):
        self.replies = list(replies)
        self.requests = []
        self.info = ModelInfo("scripted", local, window, native_tools, keeps_prefixes=True)

    def count(self, text):
        return len(text) // 4 + 1

    def chat(self, request, cancel, listen):
        reply = self._next(request, cancel, listen)
        if isinstance(reply, Reply):
            return reply
        text = json.dumps(reply) if isinstance(reply, dict) else reply
        for start in range(0, len(text), 8):
            cancel.check()
            listen(Text(text[start : start + 8]))
        return Reply(
            text, tokens=Tokens(sum(self.count(m.text) for m in request.messages), 0, self.count(text))
        )

    def score(self, request, choices, cancel, listen):
        reply = self._next(request, cancel, listen)
        chances = reply if isinstance(reply, dict) else {reply: 1}
        assert set(chances) <= set(choices), f"{chances} is not among {choices}"
        return Scores(tuple(math.log(chances.get(choice, 1e-9)) for choice in choices))

    def warm(self, request, cancel, listen):
        pass

    def close(self):
        pass

    def _next(self, request, cancel, listen):
        cancel.check()
        self.requests.append(request)
        assert self.replies, "The script has run out of replies."
        reply = self.replies.pop(0)
        if callable(reply):
            reply = reply(request, cancel, listen)
        if isinstance(reply, BaseException):
            raise reply
        return reply
