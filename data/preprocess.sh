#!/bin/sh
# Tokenise a parallel corpus, split it by joint BPE and build its dictionaries.
exec /bin/sh "$(dirname "$(readlink -f "$0")")/run_command.sh" preprocess "$@"
