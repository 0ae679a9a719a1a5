// SPDX-License-Identifier: GPL-2.0
/* sources: tools/topology/[a-z]*.c */
#include "invariants.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	assert_parses_validly(data, size);
	return 0;
}
