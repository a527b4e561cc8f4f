#!/bin/sh
# Passes if today's tests catch a fault in the last commit, whose own tests pass. So it still holds after the fix.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git archive -o "$copy/commit.tar" HEAD
tar -xf "$copy/commit.tar" -C "$copy"
(cd "$copy" && node --test)
cp -R test "$copy"
if (cd "$copy" && node --test); then
  echo "The tests pass on the committed code, so none of them shows the bug." >&2
  exit 1
fi
