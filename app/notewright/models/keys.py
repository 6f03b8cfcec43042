"""Secrets in the system's keyring. Each address has its own, so none goes to another server."""

import os
from contextlib import suppress

from notewright.errors import BadInput, NotewrightError

SERVICE = "notewright"


def _checked(key: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise BadInput("The API key holds a line break or a character outside ASCII. Copy it again.")
    return key


def load_key(url: str) -> str:
    if key := os.environ.get("NOTEWRIGHT_OPENAI_KEY"):
        return _checked(key)
    return load_secret(url)


def load_secret(place: str) -> str:
    import keyring

    # Backends raise errors of their own. A server that wants a key will say so.
    with suppress(Exception):
        return keyring.get_password(SERVICE, place) or ""
    return ""


def save_key(url: str, key: str) -> None:
    save_secret(url, _checked(key), "NOTEWRIGHT_OPENAI_KEY")


def save_secret(url: str, key: str, variable: str) -> None:
    """An empty one removes what is saved."""
    import keyring

    with suppress(Exception):
        if key:
            keyring.set_password(SERVICE, url, key)
        elif keyring.get_password(SERVICE, url):
            keyring.delete_password(SERVICE, url)
        # Some backends accept a key and keep nothing.
        if (keyring.get_password(SERVICE, url) or "") == key:
            return
    raise NotewrightError(f"The system's keyring is missing or locked. Unlock it, or set {variable}.")
