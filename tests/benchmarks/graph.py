"""Frame times while panning a scene of 200 nodes, beside the same graph as plain Qt items.

python -m tests.benchmarks.graph
"""

import os
import random
import statistics
import tempfile
import time

FRAMES, SIZE = 240, (1000, 750)


def large_scene(size):
    """Each node takes up to three values from the twenty before it, and every node is reached."""
    chance, nodes, used = random.Random(1), {}, set()
    for number in range(size):
        sources = (
            chance.sample(list(nodes)[-20:], min(len(nodes), chance.randint(1, 3))) if number > 7 else []
        )
        names = {f"v{n}": f"${name}" for n, name in enumerate(sources or ["input.start"])}
        nodes[f"step_{number}"] = {"type": "expr", "expr": " + ".join(names), "with": names}
        used.update(sources)
    args = {"type": "object", "properties": {"start": {"type": "number", "default": 1}}}
    output = [f"${name}" for name in nodes if name not in used]
    return {"format": 1, "id": "large", "args": args, "nodes": nodes, "output": output}


def plain_view(graph):
    """The baseline: the same boxes, words and curves as Qt's own items, with its default settings."""
    from PySide6.QtGui import QPainter
    from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

    from notewright.desktop.studio.graph.items import path_of
    from notewright.studio.graph.drawing import look_of
    from notewright.studio.graph.layout import HEIGHT

    view = QGraphicsView()
    view.setScene(scene := QGraphicsScene(view))
    view.setRenderHint(QPainter.RenderHint.Antialiasing)
    for points in graph.routes.values():
        scene.addPath(path_of(points))
    for box in graph.boxes.values():
        scene.addRect(box.x, box.y, box.width, HEIGHT)
        for words in look_of(box, False, None).words:
            scene.addSimpleText(words.text).setPos(box.x + words.x, box.y + words.y - words.size)
    return view


def frames(app, view, graph, zoom):
    """Each moves the view and paints all of it. Timed by thread, so other programs do not count."""
    from PySide6.QtGui import QTransform

    view.setTransform(QTransform.fromScale(zoom, zoom))
    view.centerOn(graph.width / 2, graph.height / 2)
    app.processEvents()
    times = []
    for frame in range(FRAMES):
        way, before = 1 if (frame + 30) % 120 < 60 else -1, time.thread_time()
        for bar, step in ((view.horizontalScrollBar(), 5), (view.verticalScrollBar(), 10)):
            bar.setValue(bar.value() + way * step)
        view.viewport().update()
        app.processEvents()
        times.append((time.thread_time() - before) * 1000)
    return f"{statistics.median(times):5.1f} {statistics.quantiles(times, n=20)[-1]:5.1f} {max(times):5.1f}"


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from notewright.desktop.studio.graph.canvas import Canvas
    from notewright.desktop.theme import apply_theme
    from notewright.studio.graph.layout import lay_out
    from notewright.workspace import Workspace

    app = QApplication([])
    apply_theme("light")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NOTEWRIGHT_HOME"] = f"{folder}/.home"
        with Workspace(folder) as workspace:
            types = workspace.catalog.node_types
    before = time.thread_time()
    graph = lay_out(large_scene(200), types)
    print(f"200 nodes, {len(graph.routes)} edges, laid out in {(time.thread_time() - before) * 1000:.0f} ms")
    canvas, plain = Canvas(), plain_view(graph)
    canvas.show_graph(graph, (), {})
    plain.setSceneRect(canvas.sceneRect())
    for view in (canvas, plain):
        view.resize(*SIZE)
        view.show()
    print("ms a frame: median, 95th percentile, longest")
    for zoom in (1, 0.5, min(SIZE[0] / graph.width, SIZE[1] / graph.height)):
        ours, theirs = (frames(app, view, graph, zoom) for view in (canvas, plain))
        print(f"zoom {zoom:4.0%}   Studio {ours}   plain Qt items {theirs}", flush=True)


if __name__ == "__main__":
    main()
