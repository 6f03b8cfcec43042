"""Whether notes may go to a model's server. One on another machine needs the person's yes."""

from contextlib import suppress
from typing import TYPE_CHECKING

from notewright.errors import ModelError
from notewright.folders import home_dir
from notewright.settings import Settings

if TYPE_CHECKING:
    from notewright.models.ollama import Details


class NotAllowed(ModelError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is not on this machine, so your notes would be sent to it. To accept that, allow remote "
            f'models in the settings ("allow_remote": true in {home_dir() / "settings.json"}).'
        )


class Remote:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.known: dict[str, Details] = {}

    def allow(self, name: str, local: bool) -> None:
        if not local and not self._settings.allow_remote:
            raise NotAllowed(name)

    def ollama_host(self, name: str) -> str:
        from notewright.models import ollama, web

        host = ollama.address()
        self.allow(f"{name} at {host}", web.is_loopback(host))
        return host

    def ollama_models(self, capability: str) -> list["Details"]:
        """None if Ollama is down, or remote and not allowed."""
        from notewright.models import ollama

        with suppress(ModelError):
            return ollama.models(self.ollama_host("Ollama"), self.known, capability)
        return []
