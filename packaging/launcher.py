"""The self-contained app's entry. The app starts its child processes as it would start Python."""

import os
import runpy
import sys

# PyInstaller points this at the app's own libraries, which other programs that we start must not load.
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if before := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = before
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

if sys.argv[1:3] == ["-P", "-m"]:
    sys.argv = sys.argv[3:]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
elif sys.argv[1:3] == ["-I", "-S"]:
    sys.argv = sys.argv[3:]
    runpy.run_path(sys.argv[0], run_name="__main__")
else:
    from notewright.__main__ import main

    sys.exit(main())
