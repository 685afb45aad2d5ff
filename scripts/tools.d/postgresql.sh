#!/bin/sh
# A PostgreSQL server, for the tests of the database tool.
set -eu
dir="$BANCADA_TOOLS/postgresql"
[ -x "$dir/bin/postgres" ] || micromamba create -y -q -p "$dir" -c conda-forge postgresql=18
