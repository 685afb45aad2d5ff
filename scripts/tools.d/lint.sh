#!/usr/bin/env bash
# The linters for Go and CloudFormation. cfn-lint brings SAM's translator.
set -euo pipefail
[ -x "$BANCADA_TOOLS/lint/bin/golangci-lint" ] ||
  micromamba create -y -q -p "$BANCADA_TOOLS/lint" -c conda-forge cfn-lint=1.47.1 golangci-lint=2.12.2
