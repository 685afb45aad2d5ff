#!/bin/sh
# asl-validator, which checks the state machine's definition, with a Node.js that runs it.
set -eu
dir="$BANCADA_TOOLS/asl-validator"
node="$dir/node"
[ -x "$node/bin/node" ] || micromamba create -y -q -p "$node" -c conda-forge nodejs=22
[ -e "$dir/node_modules/.bin/asl-validator" ] && exit 0

PATH="$node/bin:$PATH" npm install --silent --no-fund --no-audit --ignore-scripts --prefix "$dir" asl-validator@4.0.0
