import os
import random
from pathlib import Path

import pytest

from notewright.skills.excerpt import full_text, opening
from notewright.skills.scopes import Scopes, built_in, in_force, skills_in
from notewright.skills.skill import compose, parse, read_skill
from tests.mods import kit
from tests.skills.conftest import write

TEXT = "---\nname: cafe\ndescription: Orders at the café.\n---\n\nFirst line.\nSecond line.\n"


def read(own, text):
    (file := own / "cafe" / "SKILL.md").parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_skill(file, "user")


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n\n" + TEXT.replace("---\n", "---  \n").rstrip(),
        TEXT.replace("description", "Description"),
    ],
)
def test_however_it_was_saved(own, saved):
    skill = read(own, saved)
    assert (skill.name, skill.description) == ("cafe", "Orders at the café.")
    assert (skill.body, skill.faults, skill.warnings) == ("First line.\nSecond line.", (), ())


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use when: a note has #tea", "Use when: a note has #tea"),
        ("One line\n  and: another", "One line and: another"),
        (">\n  Folded\n  text", "Folded text"),
        ("\n  On the next line", "On the next line"),
        ('"Quoted: \\"so\\""', 'Quoted: "so"'),
        ("no", "no"),
        ("C:\\tea 🍵", "C:\\tea 🍵"),
    ],
)
def test_descriptions_as_people_write_them(own, written, meant):
    skill = read(own, f"---\ndescription: {written}\nname: cafe\n---\nBody")
    assert (skill.description, skill.faults) == (meant, ())


@pytest.mark.parametrize(
    "keys",
    [
        "when-not-to-use: tea; cake\nrequired-tools: read_note, clock",
        "when_not_to_use:\n  - tea\n  - cake\nrequires_tools: [read_note, clock]",
        "metadata:\n  when-not-to-use: tea; cake\n  required-tools: read_note clock\n  requires: {bins: [x]}",
    ],
)
def test_our_keys_at_the_top_or_in_metadata(own, keys):
    skill = read(own, TEXT.replace("---\n\n", f"{keys}\n---\n"))
    assert (skill.when_not_to_use, skill.required_tools) == ("tea; cake", ("read_note", "clock"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Just words", ["must begin with"]),
        ("---\nname: cafe\n", ["must begin with"]),
        ("---\ndescription: a\n  b\nname: [x\nc: d\n---\nBody", ["line 5: its front matter is not valid"]),
        ("---\n- a\n---\nBody", ["`key: value`"]),
        ("---\nname: {a: b}\n---\n", ["field 'name'", "field 'description'", "no guidance"]),
        ("---\na: " + "[" * 600 + "\n---\nBody", ["over 50 levels"]),
        (TEXT.encode("cp1252"), ["not UTF-8"]),
        (TEXT + "x" * 500_000, ["larger than"]),
    ],
    ids=range(8),
)
def test_all_faults_are_named_with_the_file(own, text, said):
    faults = read(own, text).faults
    assert len(faults) == len(said)
    assert all(words in fault and "SKILL.md" in fault for words, fault in zip(said, faults, strict=True))


def test_a_value_stays_as_it_was_written(own):
    skill = read(
        own, TEXT.replace("name: cafe", "name: 007\nrequired-tools:\ndisable-model-invocation: True")
    )
    assert (skill.name, skill.required_tools, skill.only_by_name, skill.faults) == ("007", (), True, ())


def test_slips_only_warn(own):
    skill = read(own, TEXT.replace("name: cafe", "name: My Cafe\nwhen-not-to-us: tea\nlicense: MIT"))
    assert (skill.name, skill.faults, len(skill.warnings)) == ("my-cafe", (), 2)
    assert "Did you mean 'when-not-to-use'" in skill.warnings[1]


def test_what_is_composed_reads_back():
    chance = random.Random(1)
    pieces = ["a", ": ", " #", '"', "'", "\\", "\n---\n", "\nname: x", "é", "🍵", "[", "{", "|", "- "]
    for _ in range(60):
        about, unless, body = ("x" + "".join(chance.choices(pieces, k=6)) + "y" for _ in range(3))
        skill = parse(compose("no", about, body, unless), Path("no/SKILL.md"), "user")
        assert (skill.name, skill.body, skill.faults) == ("no", body, ())
        assert [skill.description.split(), skill.when_not_to_use.split()] == [about.split(), unless.split()]


def test_the_bundled_ones_are_sound_and_short():
    skills = skills_in(built_in(), "built-in")
    assert len(skills) == 3
    assert all(not each.faults and not each.warnings and len(each.body) < 400 for each in skills)


def test_each_later_scope_overrides_unless_it_is_broken(root, own, vaults, tmp_path):
    def winner():
        return in_force(Scopes(root).all([tmp_path / "agent"]))["status-update"].scope

    assert winner() == "built-in"
    for top, scope in ((tmp_path / "agent", "agent"), (own, "user"), (vaults, "vault")):
        file = write(top, "status-update")
        assert winner() == scope
    file.write_text("Broken")
    assert winner() == "user"


def test_collections_strays_and_twins(own):
    write(own / "collection" / "skills", "deep")
    write(own / ".git", "hidden")
    write(own, "lower").rename(own / "lower" / "skill.md")
    write(own, "twin").parent.rename(own / "a-copy")
    write(own, "twin")
    (own / "empty").mkdir()
    (own / "SKILL.md").write_text(TEXT)
    found = skills_in(own, "user")
    assert {name: each.file.parent.name for name, each in in_force(found).items()} == {
        name: name for name in ("deep", "lower", "twin")
    }
    faults = [fault for each in found for fault in each.faults]
    assert len(faults) == 3
    assert all(words in " ".join(faults) for words in ("no file", "already the name", "folder of its own"))


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_links_bring_in_no_other_file(own, tmp_path):
    outside = write(tmp_path / "elsewhere", "linked", "Ferns: see ferns.md or ../ferns.md")
    for name in ("file", "pipe"):
        (own / name).mkdir(parents=True)
    (own / "file" / "SKILL.md").symlink_to(outside)
    os.mkfifo(own / "pipe" / "SKILL.md")
    (own / "linked").symlink_to(outside.parent)
    (tmp_path / "elsewhere" / "ferns.md").write_text("Private")
    (outside.parent / "ferns.md").symlink_to(tmp_path / "elsewhere" / "ferns.md")
    [skill] = in_force(skills_in(own, "user")).values()
    assert full_text(skill, "ferns") == skill.body


def test_the_named_file_that_the_request_is_about_is_added(own):
    file = write(own, "plants", "- `more/ferns.md` for watering ferns\n- [cacti](more/cacti.md) for watering")
    (file.parent / "more").mkdir()
    for name in ("ferns", "cacti"):
        (file.parent / "more" / f"{name}.md").write_text(f"All on {name}.")
    skill = read_skill(file, "user")
    assert full_text(skill, "water my fern").endswith("more/ferns.md:\nAll on ferns.")
    assert full_text(skill, "watering") == skill.body


def test_a_cut_falls_after_a_sentence_and_leaves_no_bare_heading():
    text = "Be kind. Be brief.\n\n## Steps\n\n1. Wash the leaves well\n2. Dry"
    assert [opening(text, room, len) for room in (0, 5, 12, 35, 55, 99)] == [
        *("", "Be", "Be kind.", "Be kind. Be brief.", text.removesuffix("\n2. Dry"), text)
    ]


def test_checking_a_mod_warns_of_its_skills(open_with, home):
    agents = [{"id": "keeper", "description": "Keeps.", "skills": ["fern", "status-update"]}]
    folder = kit.write(home / "mods" / "green", agents=agents, files={"skills/bad/SKILL.md": "Words"})
    write(folder / "skills", "ferns")
    checked = open_with()[0].mods.check("green")
    broken, unknown = checked["warnings"]
    assert not checked["errors"] and "must begin with" in broken and "Did you mean 'ferns'" in unknown
