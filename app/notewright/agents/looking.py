"""How the guided strategy answers a question from the notes or from memory, or says that it cannot."""

from typing import Any

from notewright.agents import wording
from notewright.agents.answer import HISTORY_TOKENS, Answer
from notewright.agents.choices import SEARCH, TALK, UNABLE, Chooser
from notewright.agents.citations import overreach, support
from notewright.agents.focus import Focus
from notewright.agents.turn import Turn
from notewright.agents.voice import Voice
from notewright.knowledge.passages import SOUGHT, quote, shared, terms
from notewright.vault.links import link_to

# How well an item of memory must fit a question to answer it; and to do so whatever else might.
REMEMBERED, WELL_REMEMBERED = 0.48, 0.65
# What the person has said leads a note that fits about as well.
OWN_WORD = 0.1
NOT_FROM_NOTES = "\n\n*This is not from your notes.*"
NOT_IN_NOTES = "I found nothing on {} in your notes."
# A context up to this long is read whole for a question. Of a longer one, only the sentences that matter.
SHORT_CONTEXT_TOKENS = 400


class Looking:
    def __init__(self, turn: Turn, chooser: Chooser, voice: Voice, focus: Focus, answer: Answer) -> None:
        self._turn, self._chooser, self._voice = turn, chooser, voice
        self._focus, self._answer = focus, answer

    def in_memory(self, request: str, name: str, is_sure: bool) -> bool:
        """Answer a question, if an item fits it better than the notes and the likeliest tool, `name`."""
        turn = self._turn
        found = turn.recall.find(request) if wording.is_question(request) and not turn.context else []
        if not found or found[0]["layer"] == "episodic":
            return False
        fit, is_open = found[0]["fit"], name in (SEARCH, TALK, UNABLE) or not is_sure
        if fit < (REMEMBERED if is_open else WELL_REMEMBERED) or (
            fit < WELL_REMEMBERED and name == TALK and not wording.is_personal(request)
        ):
            return False
        if name == SEARCH and fit < WELL_REMEMBERED and turn.best_fit(request) > fit + OWN_WORD:
            return False
        self._answer.say(turn.recall.quote(found[0]))
        self._focus.look_at(request, found[0]["text"])
        return True

    def in_notes(self, request: str, query: str, hits: list[dict[str, Any]], history: int) -> None:
        """Answer from a search's hits, in words that they bear out."""
        turn = self._turn
        if turn.context and turn.calls.model.count(turn.context) <= SHORT_CONTEXT_TOKENS:
            self._answer.write(request, quote(turn.select(query, turn.unseen(hits), SOUGHT)), history)
            return
        sentences = turn.select(query, [*turn.context_sentences(), *turn.unseen(hits)], SOUGHT)
        lacking = ""
        if sentences and turn.guidance().asked:
            # A skill's answer is longer than the one fact that can be verified.
            self._answer.write(request, quote(sentences), history)
            return
        if sentences:
            self._answer.found.append(quote(sentences))
            answer = self._voice.look_up(wording.as_question(request), sentences, history)
            holds = support(answer, f"{query} {turn.guidance().text}", sentences).holds
            # A note that speaks of the studio's landlady is about the studio's lease too.
            around = [each for each in turn.unseen(hits) if each.path == sentences[0].path]
            if holds:
                lacking = turn.evaluation.trail.step(
                    "passages",
                    "verify",
                    answer,
                    lambda: overreach(answer, query, [*sentences, *around], turn.calls.embedder),
                )
            if holds and not lacking:
                turn.cite(answer, query)
                self._answer.say(answer)
                return
        if earlier := turn.earlier(query):
            self._answer.write(request, earlier, 0)
            return
        # A question that names one of the notes is the person's own, whatever it sounds like.
        names = terms(" ".join(wording.NAME.findall(request)))
        own = turn.library or any(
            shared(names, each.title) or 2 * len(shared(terms(request), each.title)) > len(terms(each.title))
            for each in sentences
        )
        if not own and self._chooser.judge("subject", request) == "general":
            self._answer.found.clear()
            turn.seen.clear()
            self._answer.write(request, "", HISTORY_TOKENS)
            self._answer.said[-1] += NOT_FROM_NOTES
        elif told := [each for each in turn.recall.find(request) if each["layer"] != "episodic"]:
            self._answer.give_up(
                f"{NOT_IN_NOTES.format('that')} This may bear on it. {turn.recall.quote(told[0])}"
            )
        else:
            nearest = next((link_to(each.path) for each in sentences if each.path), "")
            nothing = NOT_IN_NOTES.format(f"“{lacking}”" if lacking else "that")
            self._answer.give_up(f"{nothing} The nearest is {nearest}." if nearest else nothing)
