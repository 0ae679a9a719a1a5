# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Other people's RDMA programs, unmodified. Each server is on softib1 and each client on softib0.

. "$(dirname "${BASH_SOURCE[0]}")/verbs.sh"

# perftest PROGRAM BYTES [ARGUMENT...]: 50 messages. With -R, rdma_cm makes the connection.
perftest() {
	local arguments=(-F -n 50 "${@:3}")

	[[ $1 == *atomic* ]] || arguments+=(-s "$2")
	serve "$1" -d softib1 "${arguments[@]}"
	if [[ " $* " == *" -R "* ]]; then
		wait_for 30 cm_listening
	else
		wait_for 30 port_listening 18515
	fi
	crosses $((50 * $2)) timeout 60 "$1" -d softib0 "${arguments[@]}" "$address1"
	served
}

run_rping() {
	serve rping -s -a "$address1" -C 20 -S 20000 -V
	wait_for 30 cm_listening
	crosses 800000 timeout 60 rping -c -a "$address1" -C 20 -S 20000 -V
	served
}

# run_ucmatose CONNECTIONS
run_ucmatose() {
	serve ucmatose -b "$address1" -c "$1" -C 5 -S 1000
	wait_for 30 cm_listening
	crosses $(($1 * 10000)) timeout 60 ucmatose -s "$address1" -c "$1" -C 5 -S 1000
	served
}

run_mckey() {
	serve stdbuf -oL mckey -m 239.1.2.3 -b "$address1" -C 20 -S 1000 >"$TMPDIR/mckey"
	wait_for 30 grep -q "joined dgid" "$TMPDIR/mckey"
	crosses 20000 timeout 60 mckey -s -m 239.1.2.3 -b "$address0" -C 20 -S 1000
	served
}

# run_qperf TEST...: qperf reports a failed test in its output, and may still exit with 0.
run_qperf() {
	local output

	serve qperf
	wait_for 30 port_listening 19765
	output=$(crosses 100000 timeout 60 qperf "$address1" -li softib0 -ri softib1 -t 1 "$@")
	assert_eq "$(grep -cE '^ +(bw|recv_bw|latency|msg_rate) += +[0-9.]*[1-9]' <<<"$output")" \
		"$(grep -c ':$' <<<"$output")"
	assert_eq "$(grep -c ':$' <<<"$output")" "$(grep -cE '^(rc|uc|ud|ver)_' <(printf '%s\n' "$@"))"
}

# run_ucx TRANSPORTS TEST BYTES
run_ucx() {
	serve env UCX_TLS="$1" UCX_NET_DEVICES=softib1:1 ucx_perftest
	wait_for 60 port_listening 13337
	crosses $((100 * $3)) env UCX_TLS="$1" UCX_NET_DEVICES=softib0:1 \
		timeout 60 ucx_perftest 127.0.0.1 -t "$2" -s "$3" -n 100 -w 10
	served
}

# run_fi_pingpong ENDPOINT BYTES: with data checks.
run_fi_pingpong() {
	local arguments=(-p verbs -e "$1" -c -I 50 -S "$2")

	serve fi_pingpong "${arguments[@]}" -d "softib1${3-}"
	wait_for 60 port_listening 47592
	crosses $((100 * $2)) timeout 60 fi_pingpong "${arguments[@]}" -d "softib0${3-}" 127.0.0.1
	served
}

# two_ranks COMMAND...: one on each HCA, with no other way to each other. Prints their output.
two_ranks() {
	local output ucx=(env "UCX_TLS=rc_verbs,ud_verbs,self")

	# Open MPI 4 would look for ssh; 5 has no such launcher, and ignores the variable.
	output=$(OMPI_MCA_plm=isolated crosses 10000000 timeout 200 mpirun --allow-run-as-root \
		--oversubscribe --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
		--mca btl self --mca oob_tcp_if_include lo \
		-np 1 "${ucx[@]}" UCX_NET_DEVICES=softib0:1 "$@" : \
		-np 1 "${ucx[@]}" UCX_NET_DEVICES=softib1:1 "$@" 2>&1) || fail "$output"
	echo "$output"
}

# NetPIPE's integrity check.
run_mpi() {
	local output

	output=$(two_ranks NPopenmpi -i -n 5 -u 1048576 -o /dev/null)
	assert_match "$output" "786433 bytes.*Integrity check passed"
	[[ $output != *"check failed"* ]]
}

# pyverbs DEVICE: rdma-core's suite, which Debian ships partly compressed.
pyverbs() {
	local flags

	echo 4 >/proc/sys/vm/nr_hugepages
	cp -r /usr/share/doc/rdma-core/tests "$TMPDIR"
	gunzip -f "$TMPDIR"/tests/*.gz
	# This test does not ask whether the device offers ATOMIC_WRITE, which is bit 40.
	flags=$(ibv_devinfo -d "$1" -v | awk '/device_cap_flags_ex:/ { print $2 }')
	if ((!(flags >> 40 & 1))); then
		note "pyverbs: ATOMIC_WRITE is not offered on this kernel, and its test is left out"
		sed -i 's/def test_qp_ex_rc_atomic_write/def left_out/' "$TMPDIR/tests/test_qpex.py"
	fi
	# This one counts on completions for which it has not waited.
	if ((strict_seed)); then
		note "pyverbs: strict mode rightly fails test_resize_cq at times, so it is left out"
		sed -i 's/def test_resize_cq/def left_out/' "$TMPDIR/tests/test_cq.py"
	fi
	# Many of its tests pick their parameters at random. Python's cycle collector can close a
	# context before its objects, which crashes pyverbs 56, so it must not run, even at the end.
	PYTHONPATH=$TMPDIR/tests /usr/bin/python3 -uc "import gc, os, random
gc.disable()
random.seed($SEED)
try:
    import run_tests
except SystemExit as end:
    os._exit(end.code)" --dev "$1" -v >"$OUT/pyverbs-$1.log" 2>&1
}

# run_pyverbs PASSES: at least so many, and no failure.
run_pyverbs() {
	local log=$OUT/pyverbs-softib0.log passes

	pyverbs softib0 || fail "$(sed -n '/^======/,$p' "$log")"
	[[ $(tail -n 3 "$log") =~ Ran\ ([0-9]+)\ tests.*OK\ \(skipped=([0-9]+)\) ]]
	passes=$((BASH_REMATCH[1] - BASH_REMATCH[2]))
	note "pyverbs: $passes passed, ${BASH_REMATCH[2]} skipped, none failed"
	[ "$passes" -ge "$1" ]
}
