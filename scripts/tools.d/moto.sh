#!/usr/bin/env bash
# moto stands in for DynamoDB, S3, Secrets Manager and Step Functions.
set -euo pipefail
[ -x "$BANCADA_TOOLS/moto/bin/moto_server" ] ||
  micromamba create -y -q -p "$BANCADA_TOOLS/moto" -c conda-forge \
    moto=5.1.22 flask flask-cors antlr4-python3-runtime jsonpath-ng
