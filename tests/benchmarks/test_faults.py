import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.benchmarks import faults

DAMAGE = [
    ("Locked/Jobs.md", r"(?m)^> 🤖.*\n(?:>.*\n)+", r"\g<0>\n\g<0>", "doubled"),
    ("Locked/Jobs.md", r"(?m)^> 🤖.*\n(?:>.*\n)+", "", "lost"),
    ("Locked/Jobs.md", "> Done", "> Don", "checksum"),
    ("Locked/Data.md", r"(?m)^.*second .*\n", "", "lost"),
    ("Locked/Data.md", r"(?m)^- \[x\] Water.*\n", r"\g<0>\g<0>", "doubled"),
    ("Shared/Data.md", "Café", "Caf", "own text"),
    ("Shared/Jobs.md", "\r\n", "\n", "line ends"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="It forks, and swaps files.")
def test_a_short_fault_run_and_that_its_checks_can_fail(tmp_path):
    place = tmp_path / "run"
    command = [
        sys.executable,
        "-m",
        "tests.benchmarks.faults",
        "--kills",
        "15",
        "--seed",
        "1",
        "--keep",
        place,
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert (result["faults"], result["kills"]) == ([], 15)
    assert result["kills with a fire in flight"] and result["fires"] >= 10
    for note, old, new, fault in DAMAGE:
        file = place / "vault" / note
        sound = file.read_bytes()
        file.write_bytes(re.sub(old, new, sound.decode(), count=1).encode())
        assert any(fault in each for each in faults.check(place)[0]), (note, old)
        file.write_bytes(sound)
