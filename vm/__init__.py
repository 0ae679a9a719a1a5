# SPDX-License-Identifier: GPL-2.0
"""Throwaway QEMU guests that run softib: the softib-vm command, and the tests' guests."""
