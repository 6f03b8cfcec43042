"""What paid models have cost. It is in the home, since a budget holds for all vaults and processes."""

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Any

from notewright.folders import home_dir
from notewright.runs.run import Stopped
from notewright.settings import Settings
from notewright.store.database import Database

MIGRATIONS = [
    """
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, month TEXT NOT NULL, run TEXT NOT NULL, model TEXT NOT NULL, usd REAL NOT NULL
    );
    CREATE INDEX calls_by_month ON calls (month);
    CREATE INDEX calls_by_run ON calls (run);
    """
]


class Ledger:
    def __init__(self, settings: Settings, clock: Callable[[], datetime] = datetime.now) -> None:
        """Money goes by the real date, not a run's: that may have waited for weeks, or be a test case's."""
        self._settings, self.clock = settings, clock
        self._file = home_dir() / "ledger.sqlite"
        self._lock = threading.Lock()
        self._opened: Database | None = None

    def reserve(self, run: str, model: str, usd: float) -> int:
        """Enter the most that a call can cost, if the budgets have room for it. Gives the entry."""
        book, month, settings = self._book(), f"{self.clock():%Y-%m}", self._settings
        with book.transaction():
            for whose, key, value, most in (
                ("this run's", "run", run, settings.run_budget_usd),
                ("this month's", "month", month, settings.month_budget_usd),
            ):
                [(spent,)] = book.query(f"SELECT total(usd) FROM calls WHERE {key} = ?", value)
                if most is not None and spent + usd > most:
                    raise Stopped(
                        "over_budget",
                        f"A call to {model} may cost ${usd:.4f}, and ${spent:.4f} of {whose} budget of "
                        f"${most:g} is spent. Raise it on the Usage screen, or with `notewright budget`.",
                    )
            sql = "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?) RETURNING id"
            return int(book.query(sql, month, run, model, usd)[0][0])

    def settle(self, entry: int, usd: float) -> None:
        self._book().query("UPDATE calls SET usd = ? WHERE id = ?", usd, entry)

    def month(self) -> dict[str, Any]:
        sql = "SELECT model, round(total(usd), 6) FROM calls WHERE month = ? GROUP BY model"
        models = dict(self._book().query(sql, f"{self.clock():%Y-%m}")) if self._file.exists() else {}
        return {
            "usd": round(sum(models.values()), 6),
            "budget": self._settings.month_budget_usd,
            "models": models,
        }

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _book(self) -> Database:
        with self._lock:
            if self._opened is None:
                book = Database(self._file)
                book.migrate(MIGRATIONS)
                self._opened = book
            return self._opened
