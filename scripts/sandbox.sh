# Sourced from the root of the checkout. It gives the go command a module cache
# in $sandbox, so that an unpublished version never gets into the real one.

core=$(go list -m)
sandbox=$(mktemp -d)
trap 'rm -rf "$sandbox"' EXIT

# The new cache has no toolchain, so keep to the one that is in use.
PATH="$(go env GOROOT)/bin:$PATH"
export GOTOOLCHAIN=local GOWORK=off GOFLAGS="-modcacherw -buildvcs=false" GOMODCACHE="$sandbox/modules"

# module_path DIR prints the path of the module in that directory of the checkout.
module_path() {
	case $1 in
	.) echo "$core" ;;
	*) echo "$core/$1" ;;
	esac
}

# fetch_from_git REPOSITORY makes the go command look for Millrace there.
fetch_from_git() {
	export GOPRIVATE="$core" GIT_CONFIG_COUNT=1
	export GIT_CONFIG_KEY_0="url.file://$1.insteadOf" GIT_CONFIG_VALUE_0="https://$core"
}
