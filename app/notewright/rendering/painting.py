"""The painter's child process. It answers each line of JSON with one."""

import base64
import json
import os
import queue
import re
import threading
from collections.abc import Callable
from typing import Any

from notewright.errors import BadInput
from notewright.models.llama.parent import lines_from_parent

_MOST_CHART_PIXELS = 40_000_000


def maths(latex: str, size: float, color: str, display: bool) -> dict[str, Any]:
    from ziamath.config import config
    from ziamath.zmath import Latex

    # Qt reads only SVG 1.1.
    config.svg2 = False
    config.precision = 2
    latex = re.sub(r"(?<!\\)%.*", "", latex)
    bare = re.sub(r"\\.", "", latex)
    if bare.count("{") != bare.count("}"):
        raise BadInput("The formula's braces do not match.")
    # The converter writes text into XML as it stands.
    latex = re.sub(r"\\text\w*\{[^{}]*\}", lambda text: _as_xml(text[0]), latex)
    try:
        formula = Latex(latex, size=size, color=color, inline=not display)
        image = formula.svgxml()
    except Exception as error:
        name = re.sub(r"(?<=.)(?=[A-Z])", " ", type(error).__name__.removesuffix("Error")).lower()
        known = type(error).__module__.startswith("latex2mathml")
        raise BadInput(f"The formula cannot be read{f': {name}' if known else ''}.") from error
    for element in formula.mathml.iter():
        text = element.text or ""
        if re.fullmatch(r"\\[A-Za-z]+", text):
            raise BadInput(f"The formula uses {text}, which is not known here.")
        if missing := [each for each in text if each.isalpha() and not formula.font.glyphindex(each)]:
            raise BadInput(f"The maths font has no “{missing[0]}”.")
    _, top, width, height = map(float, image.attrib["viewBox"].split())
    return {"svg": formula.svg(), "width": width, "height": height, "drop": top + height}


def _as_xml(text: str) -> str:
    return re.sub(r"\\?&|[<>]", lambda sign: f"&#{ord(sign[0][-1])};", text)


def chart(spec: dict[str, Any], config: dict[str, Any], scale: float) -> dict[str, Any]:
    """An SVG, or with a scale a PNG."""
    import vl_convert

    try:
        # With no address allowed, it fetches nothing, whatever the checks before it missed.
        svg = vl_convert.vegalite_to_svg(spec, config=config, allowed_base_urls=[])
    except ValueError as error:
        said = next(iter(str(error).splitlines()[1:]), str(error))
        said = re.sub(r"^\w*Error: ", "", re.sub(r"\{.*\}", "", said))
        raise BadInput(f"Vega-Lite cannot draw the chart: {said[:300]}") from error
    size = re.search(r'width="([\d.]+)" height="([\d.]+)"', svg)
    width, height = map(float, size.groups()) if size else (0, 0)
    if "<image" in svg:
        raise BadInput("A chart cannot show images.")
    if not 0 < width * height * max(scale, 1) ** 2 <= _MOST_CHART_PIXELS:
        raise BadInput("The chart is too large to draw, or has no size.")
    data = vl_convert.svg_to_png(svg, scale=scale) if scale else svg.encode()
    return {"data": base64.b64encode(data).decode(), "width": width, "height": height}


def pdf(html: str, title: str) -> dict[str, Any]:
    from notewright.rendering.pdf import typeset

    data, faults = typeset(html, title)
    return {"data": base64.b64encode(data).decode(), "faults": faults}


def main() -> None:
    jobs: dict[str, Callable[..., Any]] = {"maths": maths, "chart": chart, "pdf": pdf}
    replies = os.fdopen(os.dup(1), "w")
    # What a library prints must not be taken for a reply.
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in lines_from_parent():
            requests.put(line)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job, args = json.loads(requests.get())
        try:
            answer = {"result": jobs[job](**args)}
        except BadInput as error:
            answer = {"fault": str(error)}
        except Exception as error:
            answer = {"fault": f"It cannot be drawn ({type(error).__name__}: {error})."}
        print(json.dumps(answer), file=replies, flush=True)


if __name__ == "__main__":
    main()
