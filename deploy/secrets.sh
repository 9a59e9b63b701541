#!/bin/sh
# Prints a new random value for each secret that compose.yaml needs: sh deploy/secrets.sh > deploy/.env
# Run it once: the data cannot be read without the master key that it was written with.
set -eu
for name in $(sed -n 's/.*\${\([A-Z_]*\):?.*/\1/p' "$(dirname "$0")/compose.yaml" | sort -u); do
	echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done
