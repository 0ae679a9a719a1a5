# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Serves one connection from the main guest. The request names a script in the shared folder and
# the reply is its status. Output goes to files, so a daemon that it starts holds nothing up.

read -r request
if [ "$request" = quit ]; then
	echo >/run/quit
else
	bash "$request" </dev/null >>"$request.out" 2>>"$request.err"
	echo $?
fi
