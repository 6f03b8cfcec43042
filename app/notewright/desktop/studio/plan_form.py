"""A build's plan, to review and change."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from notewright.desktop.forms import form, line_field
from notewright.desktop.widgets import Choice, button, column, discard, icon_button, label, row
from notewright.studio.plan import MOST_JOBS, TALK, WITHOUT_TOOL, Job, Plan

# By id, each tool's description and whether it can keep to one note.
Tools = Mapping[str, tuple[str, bool]]


class JobRow(QWidget):
    changed = Signal()
    removed = Signal()

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__()
        self._tools = tools
        self.text = line_field("Job", job.text, "What it should do")
        self.note = line_field("The note that it keeps to", job.note, "Any note")
        self.tool = Choice("The job's tool")
        about = WITHOUT_TOOL | {name: words.rstrip(".") for name, (words, _) in tools.items()}
        for name, words in (about | {job.tool: about.get(job.tool, job.tool)}).items():
            self.tool.addItem(f"{name}: {words}" if "/" in name else words, name)
        self.tool.choose(job.tool)
        self.remove = icon_button("close", "Remove this job", self.removed.emit)
        self.setLayout(line := row(self.text, self.tool, self.note, self.remove))
        for place, share in enumerate((4, 4, 2)):
            line.setStretch(place, share)
        self.tool.currentIndexChanged.connect(self._chosen)
        self.note.textChanged.connect(self.changed)
        self.text.textChanged.connect(self.changed)
        self.text.setCursorPosition(0)
        self._chosen()

    def job(self) -> Job:
        return Job(text=self.text.text(), tool=self.tool.currentData(), note=self.note.text().strip())

    def _chosen(self) -> None:
        self.note.setEnabled(self._tools.get(self.tool.currentData(), ("", False))[1])
        self.changed.emit()


class PlanForm(QWidget):
    changed = Signal()

    def __init__(self, plan: Plan, tools: Tools) -> None:
        super().__init__()
        self._tools = tools
        self.rows: list[JobRow] = []
        self.name = line_field("Name", plan.name, "")
        self.library = line_field(
            "Folders", "; ".join(plan.library), "The whole vault. Or such as: Work; Home"
        )
        self.every = line_field("Schedule", plan.every, "Only when asked. Or such as: day 09:00")
        for field in (self.name, self.library, self.every):
            field.textChanged.connect(self.changed)
        self._jobs = column()
        self.add = button("Add a job", self._add_new)
        fields = form(self.name, self.library, self.every)
        self.setLayout(column(fields, label("Jobs", "heading"), self._jobs, row(self.add, None), spacing=10))
        for job in plan.jobs:
            self._add(job)

    def plan(self) -> Plan:
        return Plan(
            name=self.name.text().strip(),
            jobs=[each.job() for each in self.rows],
            library=[each.strip(" /") for each in self.library.text().split(";") if each.strip(" /")],
            every=self.every.text().strip(),
        )

    def freeze(self) -> None:
        """To be read only."""
        self.setEnabled(False)
        for each in (self.add, *(line.remove for line in self.rows)):
            each.hide()

    def _add_new(self) -> None:
        self._add(Job(text="", tool=TALK)).text.setFocus()
        self.changed.emit()

    def _add(self, job: Job) -> JobRow:
        self.rows.append(made := JobRow(job, self._tools))
        made.changed.connect(self.changed)
        made.removed.connect(lambda: self._remove(made))
        self._jobs.addWidget(made)
        self.add.setEnabled(len(self.rows) < MOST_JOBS)
        return made

    def _remove(self, gone: JobRow) -> None:
        self.rows.remove(gone)
        discard(gone)
        self.add.setEnabled(True)
        self.changed.emit()
