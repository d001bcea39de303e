#!/bin/sh
# For the Perl and shell launchers: runs `nematus COMMAND ARGS...` from this checkout, with the
# first Python that has its dependencies.
root=$(cd "$(dirname "$0")/.." && pwd)
suits='import sys, importlib.util as u; sys.exit(not u.find_spec("mosestokenizer") or sys.version_info < (3, 14))'
start='import sys; sys.path.insert(0, sys.argv.pop(1)); from nematus.cli.launcher import main; main()'
for python in "$PYTHON" "$root/.venv/bin/python" python3 python python3.14; do
    if [ -n "$python" ] && "$python" -P -c "$suits" </dev/null 2>/dev/null; then
        exec "$python" -P -c "$start" "$root" "$@"
    fi
done
echo "ERROR: found no Python with Nematus's dependencies; run 'make install' in $root, or set PYTHON" >&2
exit 1
