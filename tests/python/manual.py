"""The code shown in the manual. As a script, it writes the C++ of each page into a folder."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/python.md", "docs/cpp.md", "docs/clusters.md"]
PAGES += ["docs/clustering.md", "docs/cells.md", "docs/drop-in.md"]


def blocks_in(text: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def blocks(page: str, language: str) -> list[str]:
    return blocks_in((ROOT / page).read_text("utf-8") if (ROOT / page).exists() else "", language)


def program(page: str) -> str:
    """A page's blocks follow one another inside a function, each in the scope of those before.

    They may use `space`, `references` and `queries`, which manual.hpp makes.
    """
    lines = "".join(f"{{\n{block}" for block in blocks(page, "cpp")).splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    body = [line for line in lines if line not in includes]
    start = "void shown(Space const& space, Rows const& references, Rows const& queries) {"
    end = "}" * (len(blocks(page, "cpp")) + 1)
    return "\n".join([*includes, '#include "manual.hpp"', start, *body, end, ""])


if __name__ == "__main__":
    for name in PAGES:
        if blocks(name, "cpp"):
            (Path(sys.argv[1]) / f"{Path(name).stem}.cpp").write_text(program(name), "utf-8")
