#!/usr/bin/env bash
# Builds Gradescope's image. Any failure stops the build here, not at the first student's submission.
set -euo pipefail
umask 022

AUTOGRADER_ROOT=$(cd "${AUTOGRADER_ROOT:-/autograder}" && pwd)
export AUTOGRADER_ROOT DEBIAN_FRONTEND=noninteractive
ours=$AUTOGRADER_ROOT/source/linreg-grader
# Not the system's Python, on which Gradescope's harness depends; not in source/, which students cannot read.
venv=$AUTOGRADER_ROOT/venv

chmod 700 "$AUTOGRADER_ROOT/source"

supported() { "$1" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 14))' 2>/dev/null; }
if [ -z "${PYTHON:-}" ]; then
    if supported python3.10; then PYTHON=python3.10; else PYTHON=python3; fi
fi
if ! supported "$PYTHON"; then
    echo "The grader needs Python 3.10 to 3.13, and $PYTHON is not. Choose the Ubuntu 22.04 base image." >&2
    exit 1
fi

missing=()
"$PYTHON" -c 'import ensurepip' 2>/dev/null ||
    missing+=("$("$PYTHON" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')")
"$PYTHON" -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null || missing+=(libseccomp2)
if [ ${#missing[@]} -gt 0 ]; then
    apt-get update
    apt-get install --yes --no-install-recommends "${missing[@]}"
fi

"$PYTHON" -m venv --clear "$venv"
"$venv/bin/python" -m pip install --disable-pip-version-check --no-cache-dir --prefer-binary \
    --requirement "$ours/requirements.txt"
# Every submission gets a new container, so bytecode that is not in the image is compiled every time.
"$venv/bin/python" -m compileall -q "$ours"

cd "$ours"
"$venv/bin/python" -m grader.gradescope.verify
