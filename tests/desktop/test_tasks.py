from PySide6.QtCore import Qt, QUrl

TASKS = "- [ ] Late 📅 2026-03-01\r\n- [ ] Low 📅 2026-03-02\r\n"
TASKS += "- [ ] Bins ⏫ 🔁 every week 📅 2026-03-02\r\n- [ ] Some day\r\n"


def listed(tree):
    heads = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return {
        head.text(0).split("  ")[0]: [head.child(n).text(0) for n in range(head.childCount())]
        for head in heads
    }


def test_the_pane_groups_ticks_and_undoes(launch, furnished):
    note = furnished / "Home.md"
    note.write_bytes(TASKS.encode())
    app = launch()
    app.shortcut("Ctrl+8")
    tree = app.window.sidebar.tasks.tree
    app.until(tree.topLevelItemCount)
    assert listed(tree) == {
        "Overdue": ["Late"],
        "Today": ["Bins", "Low"],
        "Upcoming": ["Buy seeds"],
        "No date": ["Some day"],
    }
    assert all(tree.topLevelItem(n).isExpanded() for n in range(4))
    tree.setCurrentItem(tree.topLevelItem(1).child(0))
    app.qtbot.keyClick(tree, Qt.Key.Key_Space)
    app.until(lambda: listed(tree)["Upcoming"] == ["Buy seeds", "Bins"])
    assert "📅 2026-03-09\r\n- [x] Bins" in note.read_bytes().decode()
    app.click(app.window.sidebar.tasks.undo)
    app.until(lambda: listed(tree)["Today"] == ["Bins", "Low"])
    assert note.read_bytes() == TASKS.encode()
    app.click_item(tree, tree.topLevelItem(1).child(1))
    app.until(lambda: app.window.tabs.place() == ("Home.md", 2))


def test_a_query_is_live_and_tickable_in_the_editor(launch, furnished):
    (furnished / "Query.md").write_text("```tasks\nnot done\n<b>nonsense\n```\n")
    app = launch()
    view = app.open("Query.md")
    results = app.window.tabs.current_page().results
    app.until(lambda: results.insets and "Buy seeds" in results.insets[0][1].toPlainText())
    inset = results.insets[0][1]
    assert "Left out “<b>nonsense”" in inset.toPlainText()
    inset.anchorClicked.emit(QUrl(inset.toHtml().split('href="')[1].split('"')[0].replace("&quot;", '"')))
    app.until(lambda: "0 tasks" in inset.toPlainText())
    assert "[x] Buy seeds" in (furnished / "Inbox.md").read_text(encoding="utf-8")
    view.splice("Nothing now.\n")
    app.until(lambda: not results.insets)
