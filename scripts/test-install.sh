#!/bin/sh
# usage: scripts/test-install.sh VERSION MODULE_DIR...
#
# Installs what scripts/dist.sh packaged into new modules outside the checkout,
# by each route, and runs a pipeline there.
set -eu
version=$1
shift
checkout=$PWD

# All that a user of the core may end up requiring: its libraries and testify's.
allowed='millrace-go/millrace$|x/exp$|x/text$|jszwec/csvutil$|x/time$|stretchr/testify$|/goleak$|/rapid$|/yaml|/go-spew$|/go-difflib$'

# Other modules come from this cache, where they have been verified already.
for dir; do go -C "$dir" mod download; done
dependencies=file://$(go env GOMODCACHE)/cache/download
usual_proxy=$(go env GOPROXY)
. scripts/sandbox.sh
export GOPROXY="$dependencies" GOSUMDB=off

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

fetch() {
	go get "$module/...@$version"
	go get .
	go build -trimpath "$module/..."
}

# The README's route, which never asks a proxy for Millrace.
route_replace() {
	GOPROXY="$dependencies,$usual_proxy" # tidy also reads go.mod files that no build needs
	fetch() {
		go mod edit -require "$core@v0.0.0" -replace "$core=$checkout"
		go mod tidy
	}
}
route_checkout() {
	fetch_from_git "$checkout"
	version=$(git -C "$checkout" rev-parse HEAD)
}
route_git() { fetch_from_git "$checkout/dist/millrace.git"; }
route_proxy() { GOPROXY="file://$checkout/dist/proxy,$dependencies"; }

# try ROUTE MODULE_DIR
try() (
	"route_$1"
	module=$(module_path "$2")
	GOMODCACHE=$sandbox/modules-$1 # no route profits from another's download
	cd "$(mktemp -d "$sandbox/user.XXXXXX")"
	cp "$checkout/scripts/testdata/pipeline.go" .
	echo 'module example.com/user' >go.mod

	fetch
	printed=$(go run -trimpath .)
	[ "$printed" = '[1 4 9 16 25] <nil>' ] || fail "$module by $1 printed: $printed"

	if [ "$module" = "$core" ]; then
		required=$(go list -mod=mod -deps -f '{{with .Module}}{{.Path}}{{end}}' "$core/...")
		extra=$(echo "$required" | sort -u | grep -Ev "$allowed" || true)
		[ -z "$extra" ] || fail "a user of the core depends on: $extra"
	fi
	echo "ok: $module by $1"
)

try replace .
try checkout .
for dir; do
	try git "$dir"
	try proxy "$dir"
done
