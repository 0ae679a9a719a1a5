# SPDX-License-Identifier: GPL-2.0
"""The benchmark. See Documentation/performance.md."""
