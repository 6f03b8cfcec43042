"""The Linux system libraries that Qt needs, checked without Qt, which aborts when one is missing.

Run as a module, it installs them where it may, and otherwise prints the command.
"""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

# Each library, with its package in Debian and in Arch. dnf and zypper find a package by the library's name.
BASE = {
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libX11.so.6": ("libx11-6", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libfontconfig.so.1": ("fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libgthread-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libzstd.so.1": ("libzstd1", "zstd"),
}
X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libx11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
WAYLAND = {
    "libwayland-client.so.0": ("libwayland-client0", "wayland"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "wayland"),
}
EMOJI_FONT = "a colour emoji font"
# Each package manager's install command, and its name for the emoji font.
MANAGERS = {
    "apt-get": (["install", "-y", "--no-install-recommends"], "fonts-noto-color-emoji"),
    "dnf": (["install", "-y"], "google-noto-color-emoji-fonts"),
    "zypper": (["install", "-y"], "noto-coloremoji-fonts"),
    "pacman": (["-S", "--needed", "--noconfirm"], "noto-fonts-emoji"),
}


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))


def missing_libraries() -> list[str]:
    """Those without which the window cannot open on this display."""
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    plugin = WAYLAND if platform.startswith("wayland") else X11 if platform.startswith("xcb") else {}
    return _unloadable([*BASE, *plugin])


def lacks_emoji_font() -> bool:
    if sys.platform != "linux":
        return False
    if not shutil.which("fc-list"):
        return True
    return not subprocess.run(["fc-list", ":charset=1f916"], capture_output=True, check=False).stdout


def install_command(missing: Sequence[str]) -> list[str] | None:
    manager = next(filter(shutil.which, MANAGERS), None)
    if manager is None:
        return None
    options, font = MANAGERS[manager]
    packages = set()
    for name in missing:
        debian, arch = (BASE | X11 | WAYLAND).get(name, (font, font))
        by_name = font if name == EMOJI_FONT else f"{name}()(64bit)"
        packages.add({"apt-get": debian, "pacman": arch}.get(manager, by_name))
    return [manager, *options, *sorted(packages)]


def mend(missing: Sequence[str]) -> str:
    command = install_command(missing)
    if command is None:
        return f"Install the packages that provide {', '.join(missing)}."
    return f"Run: {'sudo ' if os.geteuid() else ''}{shlex.join(command)}"


def install() -> None:
    wayland = WAYLAND if os.environ.get("WAYLAND_DISPLAY") else {}
    missing = _unloadable([*BASE, *X11, *wayland]) + [EMOJI_FONT] * lacks_emoji_font()
    if not missing:
        return
    command = install_command(missing)
    sudo = ["sudo", "-n"] if os.geteuid() else []
    if command and _succeeds([*sudo, "true"]):
        print(f"Installing what the window needs: {shlex.join(command)}", flush=True)
        if command[0] == "apt-get":
            _succeeds([*sudo, "apt-get", "update"])
        if _succeeds([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *command]):
            return
    print(f"The window needs system packages that could not be installed. {mend(missing)}")


def _unloadable(libraries: Sequence[str]) -> list[str]:
    missing = []
    for name in libraries if sys.platform == "linux" else ():
        try:
            ctypes.CDLL(name)
        except OSError:
            missing.append(name)
    return missing


def _succeeds(command: Sequence[str]) -> bool:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode == 0
    except OSError:
        return False


if __name__ == "__main__":
    install()
