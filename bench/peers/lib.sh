# Shared by ./run and ./postgres.

die() { echo "${0##*/}: $*" >&2; exit 1; }

cache=${TMPDIR:-/tmp}/onboarding-peers-$(id -u)
mkdir -p -m 755 "$cache"
[[ -O $cache ]] || die "$cache belongs to someone else"

# conda_install NAME SPEC: install SPEC into $cache/NAME, once.
conda_install() {
	[[ -e $cache/$1/.installed ]] && return
	command -v micromamba >/dev/null || die "micromamba is needed to install $2"
	rm -rf "${cache:?}/$1"
	micromamba create -q -y -p "$cache/$1" --override-channels -c conda-forge "$2" >&2
	touch "$cache/$1/.installed"
}

# free_port: print an unused port below the ephemeral range, without connecting to anything.
free_port() {
	local port
	for _ in {1..100}; do
		port=$((20000 + RANDOM % 12000))
		grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || { echo "$port"; return; }
	done
	die "no free port"
}

# need_disk DIR: fsync costs nothing in memory, so figures from there would mean nothing.
need_disk() {
	case $(stat -f -c %T "$1") in
	tmpfs | ramfs) die "$1 is in memory; use a folder (or TMPDIR) on a real disk" ;;
	esac
}
