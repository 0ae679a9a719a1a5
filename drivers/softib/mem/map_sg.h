/* SPDX-License-Identifier: GPL-2.0 */
/* The walk over a scatterlist behind ib_map_mr_sg(). */
#ifndef SOFTIB_MEM_MAP_SG_H
#define SOFTIB_MEM_MAP_SG_H

#include "proto/sgmap.h"

struct scatterlist;

int softib_map_sg(struct softib_sgmap *map, struct scatterlist *sgl, int sg_nents,
		  unsigned int *sg_offset);

#endif /* SOFTIB_MEM_MAP_SG_H */
