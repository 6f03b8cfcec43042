"""Which embedder is used: the default one for agents, and the one that the settings choose for search."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from notewright.errors import ModelError, NoModel
from notewright.models.base import Listing
from notewright.models.catalogue import catalogue, size_text
from notewright.models.remote import Remote
from notewright.settings import Settings

if TYPE_CHECKING:
    from notewright.models.embedder import Embedder, Embeds

# The bundled embedders. The first is the default.
ENGLISH, MULTILINGUAL = "embedder", "multilingual"


def _not_downloaded(name: str, size: int) -> NoModel:
    return NoModel(
        f"The embedder is not downloaded. Run `notewright models pull {name}` ({size_text(size)})."
    )


class Embedders:
    def __init__(self, settings: Settings, bundled: bool = True) -> None:
        """Without `bundled`, the default embedder is left unused even if it is downloaded."""
        self._settings, self._bundled, self._remote = settings, bundled, Remote(settings)
        self._making = threading.Lock()
        self._embedder: Embedder | None = None
        self._for_search: tuple[tuple[str, bool], Embeds] | None = None

    def embedder(self) -> Embedder | None:
        if self._bundled and not self._embedder and catalogue().has_embedder():
            from notewright.models.embedder import Embedder

            with self._making:
                self._embedder = self._embedder or Embedder(catalogue().embedder_dir)
        return self._embedder

    def search_embedder(self) -> Embeds:
        """The embedder that the settings choose for the index. A ModelError says why there is none."""
        name = self._settings.embedder
        if name in ("", ENGLISH):
            if embedder := self.embedder():
                return embedder
            raise _not_downloaded(ENGLISH, catalogue().embedder.size)
        setup, kept = (name, self._settings.allow_remote), self._for_search
        if not kept or kept[0] != setup:
            kept = self._for_search = setup, self._make_embedder(name)
        return kept[1]

    def embedders(self) -> list[Listing]:
        """What the `embedder` setting may name. The first is the default."""
        from notewright.models import ollama, web

        bundled = (
            (ENGLISH, catalogue().embedder, "English. Small and fast."),
            (MULTILINGUAL, catalogue().multilingual, "50 languages, also across them. Slower."),
        )
        found = [Listing(name, "bundled", True, s.is_downloaded(), s.size, text) for name, s, text in bundled]
        for each in self._remote.ollama_models("embedding"):
            local = web.is_loopback(ollama.address())
            found.append(Listing(f"ollama:{each.name}", "ollama", local, True, each.size, each.description))
        return found

    def use_embedder(self, name: str) -> None:
        """An empty name goes back to the default. A bundled one may be chosen before it is downloaded."""
        if name not in ("", ENGLISH, MULTILINGUAL):
            self._make_embedder(name)
        self._settings.change(embedder="" if name == ENGLISH else name)

    def _make_embedder(self, name: str) -> Embeds:
        from notewright.models import embedder, ollama

        if name == MULTILINGUAL:
            if not (source := catalogue().multilingual).is_downloaded():
                raise _not_downloaded(name, source.size)
            return embedder.Multilingual(source.folder)
        if not name.startswith("ollama:"):
            raise ModelError(f"{name!r} is no embedder. Choose {ENGLISH}, {MULTILINGUAL} or ollama:NAME.")
        host, wanted = self._remote.ollama_host(name), name.removeprefix("ollama:")
        # Cloud models are never among these.
        for each in ollama.models(host, self._remote.known, "embedding"):
            if each.name in (wanted, f"{wanted}:latest"):
                return embedder.Served(host, each.name, each.digest)
        raise ModelError(f"Ollama has no embedding model {wanted!r}. Pull it, or choose another embedder.")
