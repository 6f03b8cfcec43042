"""How the reading view takes a long note, beside handing Qt all of its HTML at once.

python -m tests.benchmarks.reading
"""

import os
import tempfile
import time
from pathlib import Path

SECTION = """## Week {n}

Dug the **north bed** and sowed [[Parsnips]], which took most of the morning and the last of the compost.
The frost should be over by now, but the fleece stays on until the *end of the month* to be safe. #garden

- [ ] Water bed {n}
- [x] Order seeds
- Remember the netting, since the pigeons found the kale again last year

> [!tip] Spacing
> Leave a hand's width between the rows, and thin them out once they have their second leaves.

"""


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication, QTextBrowser

    from notewright.desktop.editor.page import NotePage
    from notewright.desktop.theme import apply_theme
    from notewright.desktop.worker import finish_work
    from notewright.workspace import Workspace

    app = QApplication([])
    apply_theme("light")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NOTEWRIGHT_HOME"] = f"{folder}/home"
        (root := Path(folder, "vault")).mkdir()
        with Workspace(root) as workspace:
            for size in (1_000, 10_000, 100_000, 1_000_000):
                text = "".join(SECTION.format(n=n) for n in range(size // len(SECTION)))
                (root / f"{size}.md").write_text(text, encoding="utf-8")
                page = NotePage(workspace, workspace.vault.read(f"{size}.md"))
                page.resize(800, 700)
                page.show()
                app.processEvents()
                start, first, longest = time.perf_counter(), None, 0
                page.set_reading(True)
                while page.reading.busy:
                    # The window's own work, which other programs on the machine do not lengthen.
                    before = time.thread_time()
                    app.processEvents()
                    longest = max(longest, time.thread_time() - before)
                    first = first or (page.reading.text.chunks and time.perf_counter() - start)
                    time.sleep(0.001)
                whole = time.perf_counter() - start
                told = f"first words {first:.2f} s, all {whole:.2f} s, longest pause {longest * 1000:.0f} ms"
                # All at once, a megabyte takes too long to wait for.
                if size < 1_000_000:
                    plain, before = QTextBrowser(), time.thread_time()
                    plain.document().setDefaultStyleSheet(page.reading.text.defaultStyleSheet())
                    plain.setHtml("".join(chunk.html for chunk in page.reading.text.chunks))
                    told += f"; all at once {(time.thread_time() - before) * 1000:.0f} ms"
                print(f"{size:>9,} bytes: {told}", flush=True)
                page.buffer.release()
                finish_work(5)


if __name__ == "__main__":
    main()
