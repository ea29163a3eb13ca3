"""Turn the book's MyST into Markdown that Colab, VS Code and plain JupyterLab all render."""

import re
import textwrap
from collections.abc import Callable, Container

# Given a link's target, returns the new one, or an empty string if the link can lead nowhere.
Relink = Callable[[str], str]

_FENCED = re.compile(
    r"^(?P<fence>`{3,}|:{3,})(?:\{(?P<name>[\w:-]+)\})? *(?P<title>[^\n]*)\n"
    r"(?P<options>(?::[\w-]+:[^\n]*\n)*)(?P<body>.*?)^(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
_INLINE = re.compile(
    r"`[^`]+`|\\\$"
    r"|\$\$(?P<display>.+?)\$\$"
    r"|\\begin\{equation\*?\}(?P<equation>.+?)\\end\{equation\*?\}"
    r"|(?P<block>\\begin\{(?P<environment>(?:align|gather|multline)\*?)\}.+?\\end\{(?P=environment)\})"
    r"|\$(?P<formula>[^$]+)\$"
    r"|\[(?P<words>(?:[^\[\]$]|\$[^$]+\$)+)\]\((?P<target>[^()\s]+)\)"
    r"|^\((?P<label>[\w-]+)\)=$",
    re.MULTILINE | re.DOTALL,
)


def plain(text: str, relink: Relink, linked: Container[str] = ()) -> str:
    """Convert `text`. A heading whose slug is in `linked` gets it as an anchor, as on the site."""
    parts, done = [], 0
    for block in _FENCED.finditer(text):
        parts.append(_prose(text[done : block.start()], relink, linked))
        if block["name"]:
            title, body = (plain(block[part], relink).strip() for part in ("title", "body"))
            parts.append(_directive(block["name"], title, block["options"], body))
        else:
            parts.append(block[0])
        done = block.end()
    return "".join([*parts, _prose(text[done:], relink, linked)])


def _prose(text: str, relink: Relink, linked: Container[str]) -> str:
    def inline(found: re.Match) -> str:
        # Maths goes on one line, or inside a quotation each line's ">" would become part of it.
        if maths := found["display"] or found["equation"] or found["block"]:
            return f"$${' '.join(maths.split())}$$"
        if found["formula"]:
            return f"${' '.join(found['formula'].split())}$"
        if found["target"]:
            target = relink(found["target"])
            return f"[{found['words']}]({target})" if target else found["words"]
        return _anchor(found["label"]) if found["label"] else found[0]

    def heading(found: re.Match) -> str:
        slug = re.sub(r"[^\w -]", "", found[1].lower()).replace(" ", "-")
        return f"{_anchor(slug)}\n{found[0]}" if slug in linked else found[0]

    return re.sub(r"^#+ (.+)$", heading, _INLINE.sub(inline, text), flags=re.MULTILINE)


def _anchor(name: str) -> str:
    return f'<a id="{name}" name="{name}"></a>\n'  # Colab looks for the name, the others for the id


def _directive(name: str, title: str, options: str, body: str) -> str:
    kind = name.removeprefix("prf:").capitalize()
    label = re.search(r"^:label: *(\S+)", options, re.MULTILINE)
    anchor = _anchor(label[1]) + "\n" if label else ""
    if kind == "Exercise":
        return f"{anchor}### Exercise {title}\n\n{body}"
    if kind in ("Solution", "Proof"):
        return f"{anchor}**{kind}.**\n\n{body}" + ("\n\n∎" if kind == "Proof" else "")
    if kind not in ("Admonition", "Dropdown"):
        title = f"{kind}: {title}" if title else kind
    if kind == "Dropdown" or "dropdown" in options:
        return f"{anchor}<details><summary>{title}</summary>\n\n{body}\n\n</details>"
    return anchor + textwrap.indent(f"**{title}**\n\n{body}", "> ", lambda line: True)
