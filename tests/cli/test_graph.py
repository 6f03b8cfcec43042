import subprocess
import sys


def test_a_scene_of_a_mod_that_is_off_is_drawn_and_nothing_is_replaced_unasked(cli, tmp_path):
    file = tmp_path / "graph.svg"
    assert cli("scenes", "graph", "research/research", file, "--json").json == {
        "file": str(file),
        "faults": [],
    }
    assert ">web.search<" in file.read_text(encoding="utf-8")
    refused = cli("scenes", "graph", "chat", file)
    assert refused.status == 2 and "--force" in refused.err
    assert cli("scenes", "graph", "chat", file, "--force").status == 0
    assert ">agent_brain<" in file.read_text(encoding="utf-8")


def test_faults_are_told_and_bad_input_writes_nothing(cli, install, tmp_path):
    scene = install("own", {"a": {"type": "iff"}}, "$a")
    assert "Did you mean 'if'?" in cli("scenes", "graph", scene, tmp_path / "a.svg").err
    scene.write_text("{")
    for source, name, says in (
        (scene, "b.svg", "not JSON"),
        ("chta", "b.svg", "'chat'"),
        ("chat", "b.gif", ".png"),
    ):
        result = cli("scenes", "graph", source, tmp_path / name)
        assert result.status == 2 and says in result.err and not (tmp_path / name).exists()


def test_a_png_is_made_without_qt(root, tmp_path):
    code = "import sys; from notewright.cli.app import run; "
    code += "sys.exit(run(sys.argv[1:], None) or 'PySide6' in sys.modules)"
    args = ["scenes", "graph", "chat", tmp_path / "a.png", "--vault", root]
    subprocess.run([sys.executable, "-c", code, *args], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
