#!/bin/sh
# Any change to the tests must catch a fault in the last commit. That stays true once the fault is fixed.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git archive -o "$copy/commit.tar" HEAD
tar -xf "$copy/commit.tar" -C "$copy"
if diff -rq test "$copy/test"; then exit 0; fi
cp -R test "$copy"
if (cd "$copy" && node --test); then
  echo "The new tests pass on the committed code, so none of them shows the bug." >&2
  exit 1
fi
