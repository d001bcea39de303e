import re

from named_tests import source_of

from support import ROOT


def test_every_guarantee_names_tests_that_exist():
    lines = (ROOT / "doc/reliability.md").read_text(encoding="utf-8").splitlines()
    rows = [line for line in lines if line.startswith("| ") and not line.endswith("| Tests |")]
    assert rows
    for row in rows:
        tests = re.findall(r"`([\w/.]+::\w+)`", row)
        assert tests and all(map(source_of, tests)), row
