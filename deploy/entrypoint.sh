#!/bin/sh
# Runs usher with the NAME=value lines in $SETTINGS as its variables, since ECS can give a secret only as one variable.
# A value is the rest of its line, exactly. A variable that is already set keeps its value.
set -eu

newline='
'
carriage_return=$(printf '\r')
byte_order_mark=$(printf '\357\273\277')
rest=${SETTINGS:-}$newline
rest=${rest#"$byte_order_mark"}
unset SETTINGS
number=0
given=$newline$(env)
while [ -n "$rest" ]; do
	line=${rest%%"$newline"*}
	rest=${rest#*"$newline"}
	number=$((number + 1))
	line=${line%"$carriage_return"}
	line=${line#"${line%%[![:space:]]*}"}
	case $line in '' | '#'*) continue ;; esac
	name=${line%%=*}
	case $name in
	"$line" | '' | [0-9]* | *[![:upper:][:digit:]_]*)
		echo "line $number of the settings must be NAME=value, such as USHER_MODEL_NAME=small" >&2 # the line may be secret
		exit 2
		;;
	esac
	case $given in *"$newline$name="*) ;; *) export "$name=${line#*=}" ;; esac
done
exec usher "$@"
