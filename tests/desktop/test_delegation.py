from tests.desktop.driver import Held
from tests.scripted import call


def shape(rows):
    return [(row.step["name"], row.finished, shape(row.inner.rows)) for row in rows]


def test_a_peers_calls_stand_under_it_while_it_works_waits_and_is_reopened(launch, install):
    brain = {"type": "agent_brain", "message": "$input.message", "peers": ["tasks"]}
    install("assistant", {"brain": brain}, "$brain", kind="agent")
    held = Held(then="It is there.")
    app = launch(
        call("ask_tasks", message="Add oil"), call("list_tasks"), call("add_task", text="Oil"), held, "Fine."
    )
    turn = app.ask("Add oil")
    listed, added = ("list_tasks", True, []), ("add_task", True, [])
    assert shape(turn.rows) == [("ask_tasks", False, [listed])]
    [card] = turn.cards.values()
    app.click(card.approve)
    app.until(lambda: shape(turn.rows) == [("ask_tasks", False, [listed, added])])
    held.release.set()
    app.settle()
    assert shape(turn.rows) == [("ask_tasks", True, [listed, added])]
    outer, inner = turn.rows[0], turn.rows[0].inner.rows[1]
    app.until(inner.receipt.isVisible)
    assert inner.header.mapTo(outer, inner.header.pos()).x() > outer.header.x()
    app.close()
    app = launch()
    app.until(lambda: app.turns and shape(app.turns[0].rows) == [("ask_tasks", True, [listed, added])])
