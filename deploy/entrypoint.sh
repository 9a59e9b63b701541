#!/bin/sh
# Runs usher with the NAME=value lines in $SETTINGS as its variables, since ECS can give a secret only as one variable.
# Quotes and comments are those of a .env file, and nothing is expanded. A variable that is already set keeps its value.
set -eu

newline='
'
byte_order_mark=$(printf '\357\273\277')
rest=$(printf '%s\n' "${SETTINGS:-}" | sed 's/\r$//' | tr '\r' '\n')$newline
rest=${rest#"$byte_order_mark"}
unset SETTINGS
given=$newline$(env)
number=0

# refuse does not show the line, which may be secret.
refuse() {
	echo "line $number of the settings must be NAME=value or NAME='value', such as USHER_MODEL_NAME=small" >&2
	exit 2
}

while [ -n "$rest" ]; do
	line=${rest%%"$newline"*}
	rest=${rest#*"$newline"}
	number=$((number + 1))
	line=${line#"${line%%[![:space:]]*}"}
	case $line in '' | '#'*) continue ;; esac
	name=${line%%=*}
	case $name in "$line" | '' | [0-9]* | *[![:upper:][:digit:]_]*) refuse ;; esac
	value=${line#*=}
	value=${value#"${value%%[![:space:]]*}"}
	case $value in
	\"* | \'*)
		quote=${value%"${value#?}"}
		value=${value#?}
		after=${value#*"$quote"}
		[ "$after" != "$value" ] || refuse
		case ${after#"${after%%[![:space:]]*}"} in '' | '#'*) ;; *) refuse ;; esac
		value=${value%%"$quote"*}
		;;
	*)
		value=${value%%" #"*}
		value=${value%"${value##*[![:space:]]}"}
		;;
	esac
	case $given in *"$newline$name="*) ;; *) export "$name=$value" ;; esac
done
exec usher "$@"
