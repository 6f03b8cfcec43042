"""Builds the self-contained app in dist/notewright, and an archive of it. Usage: build.py [UV]"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from install import install

HERE = Path(__file__).resolve().parent
WORK, DIST = HERE.parent / "build", HERE.parent / "dist"
PYINSTALLER = "pyinstaller==6.22.3"
# Libraries that read their own files or load their modules by name.
WHOLE = """babel courlan dateparser_data docx htmldate keyring lark latex2mathml liquid llama_cpp
llguidance pptx pypdfium2 pypdfium2_raw qtawesome sqlite_vec trafilatura tzdata ziafont ziamath"""
# Whatever this machine's own processor could do beyond these is left out.
CPU = {"NATIVE": "OFF"}
if platform.machine().lower() in ("x86_64", "amd64"):
    CPU |= dict.fromkeys(("SSE42", "AVX", "AVX2", "FMA", "F16C", "BMI2"), "ON")


def main(uv: str = "uv") -> None:
    python = str(WORK / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    subprocess.run(
        [uv, "venv", "--quiet", "--allow-existing", "-p", sys.executable, WORK / "venv"], check=True
    )
    # As settings and not CMAKE_ARGS, so that uv cannot reuse a build made for this processor alone.
    cpu = [f"--config-settings-package=llama-cpp-python:cmake.define.GGML_{k}={v}" for k, v in CPU.items()]
    wanted = [f"{HERE.parent}[bundled]", PYINSTALLER, "-c", str(HERE / "requirements.txt")]
    if install(uv, "--python", python, "--reinstall-package", "notewright", *cpu, *wanted):
        sys.exit("The app's libraries could not be installed.")
    words = [python, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", "--name", "notewright"]
    words += ["--distpath", str(DIST), "--workpath", str(WORK / "app"), "--specpath", str(WORK)]
    words += ["--additional-hooks-dir", str(HERE), "--recursive-copy-metadata", "notewright"]
    subprocess.run(
        [*words, *(f"--collect-all={name}" for name in WHOLE.split()), HERE / "launcher.py"], check=True
    )
    app = DIST / "notewright"
    shutil.copy(HERE.parent / "LICENSE", app)
    for name in ("notewright.desktop", "notewright.svg", "add-to-menu") * (sys.platform == "linux"):
        shutil.copy(HERE / name, app)
    name = f"notewright-{sys.platform}-{platform.machine().lower()}"
    print(shutil.make_archive(str(DIST / name), "zip" if os.name == "nt" else "gztar", DIST, app.name))


if __name__ == "__main__":
    main(*sys.argv[1:])
