"""Finding a test by its name, for the tables and pages that cite tests."""

import ast
from functools import cache

from support import ROOT


@cache
def _definitions(file):
    found = {}
    for node in ast.parse((ROOT / "test" / file).read_text(encoding="utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign):
            found |= {ast.unparse(target): node for target in node.targets}
    return found


def source_of(test):
    """The code of `FOLDER/FILE::NAME`, with the helpers, fixtures and constants of its file that
    it uses."""
    file, name = test.split("::")
    definitions = _definitions(file)
    assert name in definitions, f"there is no {test}"
    used = [name]
    for each in used:
        names = {node.id for node in ast.walk(definitions[each]) if isinstance(node, ast.Name)}
        used += names & definitions.keys() - {*used}
    return "\n".join(ast.unparse(definitions[each]) for each in used)
