#!/bin/sh
# Join the pieces of BPE.
exec /bin/sh "$(dirname "$(readlink -f "$0")")/run_command.sh" postprocess "$@"
