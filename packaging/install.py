"""Runs `UV pip install ARGS…`, with a short build of llama.cpp whose progress is shown."""

import os
import re
import subprocess
import sys
from pathlib import Path

# As Ninja and Make count their steps.
STEP = re.compile(r"\[(\d+)/(\d+)\] |\[ *(\d+)%\] ")


def install(uv: str, *args: str) -> int:
    recipe = Path(__file__).resolve().with_name("llama.cmake").as_posix()
    ours = f'-DLLAVA_BUILD=OFF "-DCMAKE_PROJECT_llama.cpp_INCLUDE={recipe}"'
    env = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 2), **os.environ}
    env["CMAKE_ARGS"] = f"{ours} {env.get('CMAKE_ARGS', '')}"
    # uv shows a build's output only among its own debugging lines.
    env["RUST_LOG"] = "uv_build_frontend=debug"
    words, shown = [uv, "pip", "install", *args], -1
    with subprocess.Popen(words, env=env, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stderr or ():
            if not line.startswith("DEBUG"):
                if not line.startswith(" + "):
                    print(line, end="", file=sys.stderr, flush=True)
            elif step := STEP.search(line):
                tenths = int(step[3] or 100 * int(step[1]) // int(step[2])) // 10
                if tenths > shown:
                    print(f"   Compiling llama.cpp: {(shown := tenths) * 10}%", file=sys.stderr, flush=True)
    return process.returncode


if __name__ == "__main__":
    sys.exit(install(*sys.argv[1:]))
