#!/usr/bin/env bash
# Runs the official Reactive Streams TCK against Millrace's publishers.
#
#   run.sh [publisher...]    the names in bridge/publishers.go; all by default
#
# TCK_CLASSPATH holds the TCK, the Reactive Streams API and TestNG. Without it
# they are fetched from Debian once, into the user's cache; that needs no root.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "tck-jvm: $1" >&2
	exit 1
}

# Debian has no binary package of the TCK, so it is built from the source
# package. apt gets a state of its own, as the system's rarely lists sources.
build_debian_kit() {
	command -v apt-get >/dev/null || fail "this is not Debian: set TCK_CLASSPATH"
	mkdir -p "$work/apt/lists/partial" "$work/kit/classes"
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' |
		sort -u | sed 's/.*/deb &\ndeb-src &/' >"$work/apt/sources.list"
	[ -s "$work/apt/sources.list" ] || fail "apt knows no Debian archive: run apt-get update, or set TCK_CLASSPATH"
	local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/apt/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt")
	(
		cd "$work/apt"
		"${apt[@]}" update
		"${apt[@]}" download libreactive-streams-java testng libjcommander-java libbsh-java
		"${apt[@]}" source --download-only reactive-streams
		for package in *.deb; do dpkg-deb -x "$package" "$work/kit"; done
		mkdir source
		tar -xf reactive-streams_*.orig.tar.* -C source --strip-components=1
		find source/{tck,examples}/src/main -name '*.java' >files
		javac -nowarn -encoding UTF-8 -cp "$work/kit/usr/share/java/*" -d "$work/kit/classes" @files
	)
	mkdir -p "$(dirname "$1")"
	mv "$work/kit" "$1"
}

command -v javac >/dev/null || fail "needs a JDK, 17 or later"
if [ -z "${TCK_CLASSPATH:-}" ]; then
	kit=${XDG_CACHE_HOME:-$HOME/.cache}/millrace/tck-jvm
	[ -d "$kit" ] || build_debian_kit "$kit"
	TCK_CLASSPATH="$kit/classes:$kit/usr/share/java/*"
fi

go -C "$here" build -o "$work/bridge" ./bridge
javac -encoding UTF-8 -cp "$TCK_CLASSPATH" -d "$work/classes" "$here"/*.java
java -cp "$work/classes:$TCK_CLASSPATH" Main "$work/bridge" "$@"
