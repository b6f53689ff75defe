"""Printable A4 pages. Everything that goes through these functions is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

# The pages' only style, so that a content security policy can name it by its hash.
STYLE = """
@page { size: A4; margin: 16mm 14mm;
  @bottom-center { content: counter(page) " / " counter(pages); font-size: 9pt } }
body { font: 10pt/1.5 "BIZ UDPGothic", "Hiragino Sans", Meiryo, "Noto Sans CJK JP", sans-serif;
  color: #111; background: #fff; max-width: 182mm; margin: 0 auto }
@media screen { body { padding: 12mm 5mm } }
header { border-bottom: 2px solid; padding-bottom: 2mm }
header p { margin: 0; text-align: right }
h1 { font-size: 17pt; margin: 0 0 2mm; text-align: center }
h2 { font-size: 11.5pt; margin: 6mm 0 1.5mm; break-after: avoid }
p { margin: 1.5mm 0 }
table { width: 100%; border-collapse: collapse; font-size: 9pt; margin: 1.5mm 0 }
th, td { border: 1px solid #777; padding: .8mm 1.6mm; text-align: left; vertical-align: top }
th { background: #eee; white-space: nowrap }
td { overflow-wrap: anywhere; min-width: 3.2em; font-variant-numeric: tabular-nums }
tr { break-inside: avoid }
.counts { table-layout: fixed }
.counts th { white-space: normal }
.counts th, .counts td { text-align: center }
.counts td { font-size: 12pt }
.log td:nth-child(-n+2) { white-space: nowrap; width: 1% }
.log td:nth-child(3) { width: 20% }
.log td:last-child { width: 14% }
footer { margin-top: 6mm; font-size: 8.5pt; color: #444 }
"""


class Html(str):
    """Markup that is safe as it is."""


def element(name: str, *content: object, style: str = "") -> Html:
    inner = "".join(part if isinstance(part, Html) else escape(str(part)) for part in content)
    attribute = f' class="{style}"' if style else ""
    return Html(f"<{name}{attribute}>{inner}</{name}>")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], style: str = "") -> Html:
    body = [element("tr", *(element("td", cell) for cell in row)) for row in rows]
    if not body:
        return element("p", "該当なし")
    head = element("thead", element("tr", *(element("th", each) for each in headings)))
    return element("table", head, element("tbody", *body), style=style)


def page(title: str, lines: Sequence[str], body: Sequence[Html], notes: Sequence[str]) -> bytes:
    header = element("header", element("h1", title), *(element("p", x) for x in lines if x))
    footer = element("footer", *(element("p", f"※ {note}") for note in notes))
    return (
        '<!doctype html><html lang="ja"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{element('title', title)}<style>{STYLE}</style></head>"
        f"{element('body', header, *body, footer)}</html>"
    ).encode(errors="replace")
