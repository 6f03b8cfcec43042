"""A vault with a clock that the test moves."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from notewright.cancel import Cancel
from notewright.workspace import Workspace
from tests.scripted import Scripted

BERLIN = ZoneInfo("Europe/Berlin")
# A Monday.
START = datetime(2026, 3, 2, 9, 14, tzinfo=BERLIN)
SUM = 'tool math.calculate{"expression": "6*7"}'
SAY = 'tool notify.send{"text": "hello"}'


def block(id="job", every="10 min", do=SAY, **more):
    keys = {"id": id, "every": every, "do": do, **more}
    return "```automation\n" + "".join(f"{k}: {v}\n" for k, v in keys.items() if v is not None) + "```\n"


class Killed(BaseException):
    """Ends the work where it stands, as a kill would."""


class Desk:
    def __init__(self, root):
        self.root = root
        self.now = START
        self.model = Scripted()
        self._opened = []
        self.workspace = self.open()

    def open(self, root=None):
        """Another Workspace, as another process would have."""
        self._opened.append(Workspace(root or self.root, model=self.model, clock=lambda: self.now))
        return self._opened[-1]

    def close(self):
        for workspace in self._opened:
            workspace.close()

    def restart(self):
        """As after a kill."""
        self.workspace.state.query("UPDATE runs SET owner = '0 0'")
        self.workspace = self.open()

    @property
    def automations(self):
        return self.workspace.automations

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def read(self, path="Note.md"):
        return (self.root / path).read_bytes().decode()

    def edit(self, old, new, path="Note.md"):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new, 1))

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def approved(self, text, path="Note.md"):
        """Write the note, and approve what it holds."""
        self.write(path, text)
        for each in self.automations.current():
            if each.path == path:
                self.automations.approve(each)

    def get(self, name="job"):
        return self.automations.get(name)

    def statuses(self):
        return [each.status for each in self.automations.current()]

    def wait(self, **span):
        self.now = (self.now.astimezone(UTC) + timedelta(**span)).astimezone(self.now.tzinfo)

    def due(self, **span):
        """Let the time pass, and run what is due."""
        self.wait(**span)
        return self.workspace.scheduler.run_due(Cancel())

    def tick(self, workspace=None, **span):
        """As `due`, by the scheduler's own threads."""
        self.wait(**span)
        scheduler = (workspace or self.workspace).scheduler
        scheduler.tick()
        for job in scheduler._jobs.values():
            job.result()

    def fires(self, name="job"):
        """Oldest first."""
        return self.automations.history(self.get(name))[::-1]

    def inbox(self):
        return [(entry.title, entry.text) for entry in self.workspace.inbox.entries()[::-1]]

    def logged(self, name="job", path="Note.md"):
        """The times of the log's entries, from the top."""
        return re.findall(rf"🤖 \*\*{name}\*\* · \S+ (\d\d:\d\d)", self.read(path))
