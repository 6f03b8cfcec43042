"""Runs work in a process that dies at a chosen moment, with no clean-up."""

import subprocess
import sys
import textwrap

PRELUDE = """
import os, pathlib, sys
from notewright.runs.trail import Trail
from notewright.vault import files
from notewright.workspace import Workspace
from tests.scripted import Scripted, call

def die(owner, name, after, when=lambda *args: True):
    real = getattr(owner, name)
    def dying(*args, **options):
        if not when(*args):
            return real(*args, **options)
        if after:
            real(*args, **options)
        os._exit(9)
    setattr(owner, name, dying)

def opened(*replies):
    return Workspace(sys.argv[1], model=Scripted(*replies))
"""


def killed(root, script):
    """`script` may use die(owner, name, after) and opened(*replies)."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), str(root)]
    assert subprocess.run(command).returncode == 9
