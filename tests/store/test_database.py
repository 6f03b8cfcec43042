import threading

import apsw
import pytest

from notewright.errors import NotewrightError
from notewright.store.database import Database

FIRST = "CREATE TABLE a (x); INSERT INTO a VALUES (1)"


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path / "test.sqlite")
    database.migrate([FIRST])
    yield database
    database.close()


def test_only_new_migrations_run(database):
    database.migrate([FIRST, "ALTER TABLE a ADD y DEFAULT 2"])
    assert database.query("SELECT * FROM a") == [(1, 2)]


def test_a_newer_file_is_refused(database):
    with pytest.raises(NotewrightError, match="newer Notewright"):
        database.migrate([])


def test_a_full_disk_is_named_and_loses_nothing(database):
    database.query("PRAGMA max_page_count=3")
    with pytest.raises(NotewrightError, match="is full"), database.transaction():
        database.query("DELETE FROM a")
        database.query("INSERT INTO a VALUES (zeroblob(100000))")
    assert database.query("SELECT * FROM a") == [(1,)]


def test_a_new_file_waits_for_another_process_that_is_making_it(tmp_path):
    other = apsw.Connection(str(tmp_path / "new.sqlite"))
    other.execute("BEGIN IMMEDIATE")
    (done := threading.Timer(0.2, other.close)).start()
    database = Database(tmp_path / "new.sqlite")
    done.join()
    assert database.query("PRAGMA journal_mode") == [("wal",)]
    database.close()
