#!/bin/sh
# MCP's reference server, TypeScript client and conformance suite, with a Node.js that runs them.
set -eu
dir="$BANCADA_TOOLS/mcp"
node="$dir/node"
[ -x "$node/bin/node" ] || micromamba create -y -q -p "$node" -c conda-forge nodejs=22
[ -e "$dir/node_modules/.bin/conformance" ] && exit 0

mkdir -p "$dir"
PATH="$node/bin:$PATH" npm install --silent --no-fund --no-audit --ignore-scripts --prefix "$dir" \
	@modelcontextprotocol/server-everything@2026.8.31 \
	@modelcontextprotocol/sdk@1.32.3 \
	@modelcontextprotocol/conformance@0.1.16
