"""Checks the manual's links, and the MLIR in the README and the tutorial."""

import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
pages = [root / "README.md", *sorted((root / "docs").rglob("*.md"))]
problems = []


def list_anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), flags=re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


for page in pages:
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in list_anchors(path)):
            problems.append(f"{page.name} links to {target}#{anchor}, which is missing")

readme = pages[0].read_text()
for page in pages[1:]:
    if f"({page.relative_to(root)})" not in readme:
        problems.append(f"the README does not list {page.name}")


def quotes(block, example):
    lines = iter(line.strip() for line in example.read_text().splitlines())
    return all(line.strip() in lines for line in block.splitlines() if line.strip())


# A whole program runs, and prints what the next block says. Anything else is
# quoted from an example, which the running suite runs.
examples = list((root / "examples").rglob("*.mlir"))
for page in (root / "README.md", root / "docs/tutorial.md"):
    blocks = re.findall(r"```(\w*)\n(.*?)```", page.read_text(), flags=re.DOTALL)
    for index, (language, block) in enumerate(blocks):
        if language != "mlir":
            continue
        if "func.func @main" in block:
            output = subprocess.check_output(
                ["gantry", "run", "-"], input=block, text=True
            )
            if sorted(output.splitlines()) != sorted(blocks[index + 1][1].splitlines()):
                problems.append(f"a program in {page.name} prints:\n{output}")
        elif not any(quotes(block, example) for example in examples):
            problems.append(f"no example has this block of {page.name}:\n{block}")

sys.exit("\n".join(problems) or 0)
