from concurrent.futures import ThreadPoolExecutor

import pytest

import notewright
from notewright.errors import BadInput
from notewright.settings import Settings


def test_a_change_keeps_unknown_keys_and_other_changes(home):
    mine = Settings.load()
    home.mkdir()
    (home / "settings.json").write_bytes(b'\xef\xbb\xbf{"future": 1,\r\n"theme": "dark"}')
    mine.change(window_tokens=2048)
    stored = Settings.load()
    assert (stored.future, stored.theme, stored.window_tokens) == (1, "dark", 2048)


def test_changes_at_the_same_time_all_stay():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: Settings().change(**{f"key_{n}": n}), range(24)))
    assert Settings.load().model_extra == {f"key_{n}": n for n in range(24)}


def test_a_broken_file_is_named_and_left_alone(home):
    home.mkdir()
    (home / "settings.json").write_text('{"theme": "pink"}')
    with pytest.raises(BadInput, match=r"settings\.json: theme"):
        Settings().change(model="x")
    assert (home / "settings.json").read_text() == '{"theme": "pink"}'


def test_the_python_api(root):
    (root / "Bees.md").write_text("The hive is weak.")
    with notewright.open_vault(root) as vault:
        assert vault.search("hive")[0]["path"] == "Bees.md"
        assert vault.run_scene("calculate", {"expression": "6 * 7"})[1] == 42
    with pytest.raises(notewright.NotewrightError, match="not a folder"):
        notewright.open_vault(root / "Bees.md")
