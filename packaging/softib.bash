# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for softib(8).

_softib_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$cur")
}

_softib_files() {
	compopt -o filenames 2>/dev/null
	_softib_offer -f
}

# The NODE:PORT of each cable's ends, and of each attached port.
_softib_ports() {
	local port ports=()

	while read -r port; do
		[[ $port != "$cur"* ]] || ports+=("${port#"${cur%"${cur##*:}"}"}")
	done < <(awk '
		$1 == "node" { device = "" }
		$1 == "node" && match($0, / device=[^ ]+/) {
			device = substr($0, RSTART + 8, RLENGTH - 8)
		}
		$1 == "port" && device { sub(/.*:/, device ":", $2); print $2 }
		$1 == "cable" { print $2; print $3 }
		$1 == "udp" { print $2 }' /sys/kernel/config/softib/topology 2>/dev/null |
		grep -x '[[:alnum:]_.-]*:[0-9]*' | sort -u)
	COMPREPLY=("${ports[@]}")
}

_softib_options() {
	case $1 in
	up) echo --hcas --attach --ulp --strict-dma --netns --hosts --pci --no-sm --guid-base \
		--pace --strict --seed --like --sm --sm-config --partitions --routing-engine \
		--node-name-map --adapter --vfs ;;
	show) echo --json --dot ;;
	check) echo --json --dot --hcas --attach --hosts --node-name-map ;;
	audit) echo --json ;;
	fault) echo --drop --corrupt --duplicate --reorder --delay --ber --seed --clear ;;
	generate) echo --hosts --radix --levels --oversubscribe --rails --groups --switches --size \
		--rate ;;
	apply) echo --dry-run ;;
	wait) echo --timeout ;;
	sm) echo --sm --sm-config --partitions --routing-engine ;;
	link) echo --rate ;;
	inject) echo --qp --cq --srq --after --errno --clear ;;
	capture) echo -w ;;
	cable) echo --local --remote --clear ;;
	esac
}

_softib() {
	local words cur prev

	# Not COMP_WORDS, which bash splits at the colon of NODE:PORT.
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} != " " ]] || words+=("")
	cur=${words[-1]} prev=${words[-2]}
	COMPREPLY=()

	if [ ${#words[@]} -eq 2 ]; then
		_softib_offer -W "up down show check exec generate save apply wait sm node link \
			fault counter capture cable inject audit --help --version"
		return
	fi
	case $prev in
	--ulp) _softib_offer -W "softib stock" ;;
	--adapter) _softib_offer -W "${cur%"${cur##*,}"}softib ${cur%"${cur##*,}"}connectx" ;;
	--routing-engine) _softib_offer -W "minhop updn dnup ftree lash dor dfsssp sssp nue \
		torus-2QoS" ;;
	--sm-config | --partitions | --like | --node-name-map | -w) _softib_files ;;
	--sm | --vfs | --pace | --qp | --cq | --srq | --after | --errno) ;;
	--hcas | --attach | --guid-base | --drop | --corrupt | --duplicate | --reorder | --delay | \
		--seed | --local | --remote | --pci | --ber | --rate | --timeout | --radix | --levels | \
		--oversubscribe | --rails | --groups | --switches | --size) ;;
	*) _softib_operand "${words[1]}" $((${#words[@]} - 2)) ;;
	esac
}

# _softib_operand COMMAND POSITION
_softib_operand() {
	case $1:$2:$cur in
	*:-*) _softib_offer -W "$(_softib_options "$1") --help" ;;
	up:* | check:* | apply:*) _softib_files ;;
	link:1:* | fault:1:* | capture:1:* | cable:1:* | counter:1:*) _softib_ports ;;
	exec:1:*) _softib_offer -W "$(cut -d' ' -f2 /run/softib/hosts/table 2>/dev/null)" ;;
	generate:1:*) _softib_offer -W "fat-tree rail dragonfly torus" ;;
	inject:2:*) _softib_offer -W "event completion fail" ;;
	sm:1:*) _softib_offer -W "restart stop" ;;
	node:2:*) _softib_offer -W "off on hang" ;;
	link:2:*) _softib_offer -W "up down" ;;
	*) _softib_offer -W "$(_softib_options "$1")" ;;
	esac
}

complete -F _softib softib
