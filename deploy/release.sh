#!/bin/sh
# Builds the release archives and their checksums into dist/: deploy/release.sh VERSION [OS/ARCH...]
set -eu
version=${1:?give a version, such as v1.0.0}
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
cd "$(dirname "$0")/.."
dist=${DIST:-$PWD/dist}
mkdir -p "$dist"

for target; do
	os=${target%/*} arch=${target#*/}
	name=usher-$version-$os-$arch
	program=usher
	[ "$os" != windows ] || program=usher.exe
	echo "$name" >&2
	rm -rf "${dist:?}/$name" "$dist/$name.zip"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch GOFLAGS='' go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$dist/$name/$program" ./cmd/usher
	cp -R README.md docs examples "$dist/$name"
	if [ "$os" = windows ]; then
		(cd "$dist" && python3 -m zipfile -c "$name.zip" "$name")
	else
		tar -C "$dist" -czf "$dist/$name.tar.gz" "$name"
	fi
	rm -r "${dist:?}/$name"
done

cd "$dist"
if command -v sha256sum >/dev/null; then sha256sum "usher-$version"-*; else shasum -a 256 "usher-$version"-*; fi >SHA256SUMS
