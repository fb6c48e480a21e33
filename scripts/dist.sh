#!/bin/sh
# usage: scripts/dist.sh VERSION MODULE_DIR...
#
# Packages the last commit as VERSION:
#   dist/millrace.git  a repository with the tags of that version
#   dist/proxy         the module zips, laid out for GOPROXY=file://...
set -eu
version=$1
shift
dist=$PWD/dist
. scripts/sandbox.sh

rm -rf "$dist"
git clone --quiet --bare --no-tags . "$dist/millrace.git"
fetch_from_git "$dist/millrace.git"

# The go command makes the zips, so they hash as those of a public proxy would.
cd "$sandbox"
for dir; do
	tag=$dir/$version
	git --git-dir="$dist/millrace.git" update-ref "refs/tags/${tag#./}" HEAD
	go mod download "$(module_path "$dir")@$version"
done
mkdir -p "$dist/proxy/$core"
cp -R "$GOMODCACHE/cache/download/$core/." "$dist/proxy/$core"
find "$dist/proxy" -name '*.zip'
