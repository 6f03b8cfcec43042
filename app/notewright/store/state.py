"""The `state` database: what cannot be rebuilt from the vault.

Migrations are numbered by their place in the list. Add to the end; never edit a released one.
"""

from pathlib import Path

from notewright.store.database import Database

STATE_FILE = "state.sqlite"
MIGRATIONS = [
    """
    CREATE TABLE threads (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, agent TEXT NOT NULL, updated TEXT NOT NULL
    );
    CREATE TABLE turns (
        thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        run TEXT NOT NULL UNIQUE, message TEXT NOT NULL, answer TEXT NOT NULL, focus TEXT NOT NULL
    );
    CREATE INDEX turns_by_thread ON turns (thread);
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, thread TEXT, status TEXT NOT NULL, owner TEXT NOT NULL,
        start TEXT NOT NULL, outcome TEXT NOT NULL
    );
    CREATE INDEX runs_by_thread ON runs (thread);
    CREATE TABLE trail (
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        number INTEGER NOT NULL, at TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (run, number)
    );
    CREATE TABLE approvals (
        id TEXT PRIMARY KEY, run TEXT NOT NULL, step INTEGER NOT NULL, capability TEXT NOT NULL,
        args TEXT NOT NULL, summary TEXT NOT NULL, diff TEXT NOT NULL, meaning TEXT NOT NULL,
        status TEXT NOT NULL, asked TEXT NOT NULL, decided TEXT
    );
    CREATE INDEX approvals_by_run ON approvals (run);
    CREATE TABLE history (
        id INTEGER PRIMARY KEY, path TEXT NOT NULL, at TEXT NOT NULL, who TEXT NOT NULL, run TEXT,
        before BLOB, after BLOB
    );
    CREATE INDEX history_by_path ON history (path);
    CREATE INDEX history_by_run ON history (run);
    """,
    """
    CREATE TABLE automations (
        key TEXT PRIMARY KEY, path TEXT NOT NULL, identity TEXT NOT NULL,
        meaning TEXT NOT NULL DEFAULT '', folder TEXT NOT NULL DEFAULT '', paused TEXT NOT NULL DEFAULT '',
        cursor TEXT, failures INTEGER NOT NULL DEFAULT 0, rests_until REAL NOT NULL DEFAULT 0,
        told INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE fires (
        id INTEGER PRIMARY KEY, automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE,
        at TEXT NOT NULL, late INTEGER NOT NULL, run TEXT UNIQUE, status TEXT, text TEXT NOT NULL,
        twins INTEGER, resumes INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX fires_by_automation ON fires (automation);
    CREATE UNIQUE INDEX one_open_fire ON fires (automation) WHERE status IS NULL;
    CREATE TABLE reminders (
        id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL, at REAL NOT NULL, run TEXT,
        UNIQUE (at, text)
    );
    CREATE TABLE inbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL,
        path TEXT, run TEXT, read INTEGER NOT NULL DEFAULT 0, announced INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX inbox_by_run ON inbox (run);
    CREATE INDEX inbox_news ON inbox (id) WHERE NOT announced;
    ALTER TABLE runs ADD started REAL NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD automation TEXT;
    ALTER TABLE runs ADD expired INTEGER NOT NULL DEFAULT 0;
    UPDATE runs SET started = coalesce(unixepoch(outcome ->> 'started'), 0);
    CREATE INDEX runs_by_start ON runs (started, automation, expired) WHERE NOT expired;
    CREATE INDEX runs_asked ON runs (automation) WHERE automation IS NULL;
    CREATE INDEX runs_by_status ON runs (status);
    CREATE TABLE background (run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE);
    ALTER TABLE trail ADD seconds REAL NOT NULL DEFAULT 0;
    ALTER TABLE trail ADD within TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE approvals ADD agent TEXT;
    ALTER TABLE approvals ADD folder TEXT NOT NULL DEFAULT '';
    CREATE INDEX approvals_pending ON approvals (status) WHERE status = 'pending';
    CREATE TABLE rules (
        id TEXT PRIMARY KEY, agent TEXT NOT NULL, capability TEXT NOT NULL, folder TEXT NOT NULL,
        UNIQUE (agent, capability, folder)
    );
    ALTER TABLE history ADD trash TEXT;
    CREATE INDEX history_by_trash ON history (trash) WHERE trash NOT NULL;
    CREATE TABLE writing (
        row INTEGER PRIMARY KEY REFERENCES history ON DELETE CASCADE, owner TEXT NOT NULL, draft TEXT
    );
    CREATE TABLE excerpts (
        id INTEGER PRIMARY KEY, run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        path TEXT NOT NULL, places TEXT NOT NULL
    );
    CREATE INDEX excerpts_by_run ON excerpts (run);
    CREATE TABLE unsaved (
        path TEXT NOT NULL, owner TEXT NOT NULL, base BLOB NOT NULL, text BLOB NOT NULL,
        PRIMARY KEY (path, owner)
    );
    """,
    "ALTER TABLE automations ADD guessed TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE inbox ADD approval TEXT",
    "ALTER TABLE rules ADD mod_key TEXT NOT NULL DEFAULT ''",
    """
    CREATE TABLE skill_drafts (
        name TEXT PRIMARY KEY, text TEXT NOT NULL, who TEXT NOT NULL, run TEXT, at TEXT NOT NULL
    );
    """,
    """
    CREATE TABLE moves (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, who TEXT NOT NULL, run TEXT,
        old TEXT NOT NULL, new TEXT NOT NULL, made TEXT NOT NULL, back TEXT NOT NULL, undoes INTEGER,
        status TEXT NOT NULL DEFAULT 'planned', undone INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX moves_by_run ON moves (run);
    CREATE INDEX moves_unfinished ON moves (id) WHERE status != 'done';
    CREATE TABLE relinks (
        move INTEGER NOT NULL REFERENCES moves ON DELETE CASCADE, path TEXT NOT NULL, digest TEXT NOT NULL,
        PRIMARY KEY (move, path)
    );
    """,
    "CREATE TABLE replaced (run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE)",
    """
    CREATE TABLE answers (
        id INTEGER PRIMARY KEY AUTOINCREMENT, base TEXT NOT NULL, field TEXT NOT NULL, path TEXT NOT NULL,
        digest TEXT NOT NULL, model TEXT NOT NULL, value TEXT NOT NULL
    );
    CREATE INDEX answers_by_cell ON answers (base, field, path);
    CREATE INDEX answers_by_digest ON answers (digest);
    """,
    """
    CREATE TABLE memory (
        id TEXT PRIMARY KEY, text TEXT NOT NULL, layer TEXT NOT NULL, origin TEXT NOT NULL,
        source TEXT NOT NULL, at REAL NOT NULL, subject TEXT NOT NULL, core INTEGER NOT NULL, thread TEXT,
        status TEXT NOT NULL, changed REAL NOT NULL, successor TEXT, used REAL NOT NULL,
        uses INTEGER NOT NULL, doubted INTEGER NOT NULL, checked INTEGER NOT NULL, vector BLOB
    );
    CREATE TABLE recalled (
        item TEXT NOT NULL REFERENCES memory ON DELETE CASCADE,
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, PRIMARY KEY (item, run)
    );
    CREATE INDEX recalled_by_run ON recalled (run);
    ALTER TABLE threads ADD promoted TEXT NOT NULL DEFAULT '';
    CREATE TABLE outcomes (
        run TEXT PRIMARY KEY, at REAL NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
        cause TEXT NOT NULL, thread TEXT, message TEXT NOT NULL, kind INTEGER, plan TEXT NOT NULL,
        tools TEXT NOT NULL, failed INTEGER NOT NULL, changed INTEGER NOT NULL, feedback INTEGER NOT NULL,
        seconds REAL NOT NULL, prompt_tokens INTEGER NOT NULL, reply_tokens INTEGER NOT NULL,
        calls INTEGER NOT NULL, failures INTEGER NOT NULL, searches INTEGER NOT NULL, hits INTEGER NOT NULL
    );
    CREATE INDEX outcomes_by_time ON outcomes (at);
    CREATE TABLE kinds (
        id INTEGER PRIMARY KEY AUTOINCREMENT, words TEXT NOT NULL, vector BLOB, at REAL NOT NULL
    );
    CREATE TABLE plans (
        level TEXT NOT NULL, plan TEXT NOT NULL, tools TEXT NOT NULL, good REAL NOT NULL, bad REAL NOT NULL,
        at REAL NOT NULL, PRIMARY KEY (level, plan)
    );
    CREATE TABLE examples (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
        agent TEXT NOT NULL, tool TEXT NOT NULL, say TEXT NOT NULL, vector BLOB
    );
    CREATE TABLE suggestions (
        id TEXT PRIMARY KEY, kind TEXT NOT NULL, title TEXT NOT NULL, evidence TEXT NOT NULL,
        action TEXT NOT NULL, status TEXT NOT NULL, at REAL NOT NULL
    );
    CREATE TABLE chores (name TEXT PRIMARY KEY, at REAL NOT NULL);
    """,
    "CREATE TABLE builds (id TEXT PRIMARY KEY, data TEXT NOT NULL)",
]


def open_state(folder: Path) -> Database:
    state = Database(folder / STATE_FILE)
    state.migrate(MIGRATIONS)
    return state
