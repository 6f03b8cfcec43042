"""Starting at login. The system's own entry is the setting, so its tools can remove it too."""

import os
import plistlib
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from notewright.errors import NotewrightError
from notewright.folders import home_dir

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
LABEL = "app.notewright.login"


def command() -> list[str]:
    """It opens the last vault."""
    program = Path(sys.executable)
    if sys.platform == "win32" and program.with_name("pythonw.exe").exists():
        program = program.with_name("pythonw.exe")
    # -P keeps the folder that it starts in off the import path.
    words = [str(program), "-P", "-m", "notewright", "open", "--hidden"]
    if sys.platform != "win32" and os.environ.get("NOTEWRIGHT_HOME"):
        return ["/usr/bin/env", f"NOTEWRIGHT_HOME={home_dir().absolute()}", *words]
    return words


def is_starting() -> bool:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, "Notewright")[0])
        return False
    with suppress(OSError):
        # A desktop's own settings switch an entry off with one of these.
        return not re.search(rb"(?m)^(Hidden=true|X-GNOME-Autostart-enabled=false)", _file().read_bytes())
    return False


def set_starting(starting: bool) -> None:
    try:
        if sys.platform == "win32":
            import winreg

            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
                if starting:
                    winreg.SetValueEx(key, "Notewright", 0, winreg.REG_SZ, subprocess.list2cmdline(command()))
                else:
                    with suppress(FileNotFoundError):
                        winreg.DeleteValue(key, "Notewright")
        elif starting:
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_bytes(_launch_agent() if sys.platform == "darwin" else _desktop_entry())
        else:
            _file().unlink(missing_ok=True)
    except OSError as error:
        raise NotewrightError(f"Cannot change what starts at login: {error}.") from error


def _file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
    config = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (config if config.is_absolute() else Path.home() / ".config") / "autostart" / "notewright.desktop"


def _launch_agent() -> bytes:
    return plistlib.dumps({"Label": LABEL, "ProgramArguments": command(), "RunAtLoad": True})


def _desktop_entry() -> bytes:
    # Each argument is quoted, and then the whole value is escaped as any string in the file is.
    quoted = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"' for word in command())
    escapes = {"\\": "\\\\", "%": "%%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        "Name=Notewright",
        f"Exec={quoted.translate(str.maketrans(escapes))}",
        # So that the tray is there first.
        "X-GNOME-Autostart-Delay=5",
        "X-KDE-autostart-after=panel",
    ]
    return os.fsencode("\n".join(lines) + "\n")
