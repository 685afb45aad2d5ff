#!/bin/sh
# OpenAI's own JavaScript client, with a Node.js that runs it.
set -eu
dir="$BANCADA_TOOLS/openai"
node="$dir/node"
[ -x "$node/bin/node" ] || micromamba create -y -q -p "$node" -c conda-forge nodejs=22
[ -e "$dir/node_modules/openai/package.json" ] && exit 0

PATH="$node/bin:$PATH" npm install --silent --no-fund --no-audit --ignore-scripts --prefix "$dir" openai@6.49.0
