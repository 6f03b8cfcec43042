import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from notewright.automations import announce
from notewright.automations.announce import Announcer, notifications, notify
from notewright.automations.inbox import Entry

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs signals and a shell script.")


def entry(number, title="job", text="Done.", run="run"):
    return Entry(number, "2026-03-02T09:14:00", title, text, None, run, False)


@pytest.fixture
def serve(root):
    started = []

    def serve(*options):
        line = [sys.executable, "-m", "notewright", "serve", "--vault", root, *options]
        started.append(subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield serve
    for process in started:
        with process:
            process.kill()


def test_one_serves_the_next_takes_over_and_both_end_cleanly(command, root, serve, notified):
    (root / "Jobs.md").write_text(
        '```automation\nid: tick\nevery: 1 sec\ndo: tool math.calculate{"expression": "6*7"}\n```\n'
    )
    first = serve()
    assert first.stderr.readline().startswith("Scheduling for")
    command("automations", "approve", "tick", "--vault", root)
    assert "tick" in first.stdout.readline()
    second = serve("--json")
    assert any(line.startswith("Another process is scheduling") for line in second.stderr)
    first.send_signal(signal.SIGTERM)
    assert "Traceback" not in first.communicate()[1]
    assert any(line.startswith("Scheduling for") for line in second.stderr)
    assert any("tick" in line for line in second.stderr)
    second.send_signal(signal.SIGINT)
    assert json.loads(second.communicate()[0])["announced"] > 0
    assert (first.returncode, second.returncode) == (0, 0)
    assert "42" in notified()[0][-1]


def test_text_stays_text_for_notify_send(notified):
    notify("--urgency=critical", '<a href="x">$(reboot)</a> & C:\\new')
    text = '&lt;a href="x"&gt;$(reboot)&lt;/a&gt; &amp; C:\\\\new'
    assert notified() == [["--app-name=Notewright", "--", "--urgency=critical", text]]


def test_text_is_an_argument_and_never_part_of_the_applescript(notified, monkeypatch):
    stand_in = Path(shutil.which("notify-send"))
    stand_in.rename(stand_in.with_name("osascript"))
    monkeypatch.setenv("PATH", str(stand_in.parent))
    notify("-e", 'Say "hi" & <b>')
    [arguments] = notified()
    assert arguments[-3:] == ["--", "-e", 'Say "hi" & <b>']
    assert "hi" not in " ".join(arguments[:-1])


def test_a_notifier_that_is_missing_or_broken_stops_nothing(monkeypatch, caplog):
    stand_in = Path(shutil.which("notify-send"))
    monkeypatch.setenv("PATH", str(stand_in.parent))
    stand_in.write_text("Not a program.")
    notify("Title", "Text")
    stand_in.unlink()
    notify("Title", "Text")
    assert len(caplog.records) == 1


def test_a_notification_is_short_and_has_no_control_characters():
    [(title, text)] = notifications([entry(1, "a\0b", "See [[Garden/Plan|Plan]] " + "x" * 200_000)])
    assert (title, text[:10], len(text)) == ("a b", "See Plan x", 300)


def test_a_flood_is_one_notification_that_leads_with_the_reminder(monkeypatch):
    monkeypatch.setattr(announce, "PAUSE_SECONDS", 60)
    shown = []
    announcer = Announcer(lambda *words: shown.append(words))
    announcer.announce([entry(0, "alone")])
    announcer.announce([entry(1, "Reminder", "Call Sam", None), *map(entry, range(2, 10))])
    announcer.announce([entry(10)])
    announcer.close()
    assert [title for title, _ in shown] == ["alone", "10 new entries in the inbox"]
    assert shown[1][1].startswith("Reminder: Call Sam\n")
