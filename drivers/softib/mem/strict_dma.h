/* SPDX-License-Identifier: GPL-2.0 */
/* Strict DMA: the DMA API of an HCA's parent device, served from bounce buffers. */
#ifndef SOFTIB_MEM_STRICT_DMA_H
#define SOFTIB_MEM_STRICT_DMA_H

#include <linux/types.h>

struct device;
struct ib_device;
struct ib_umem;
struct softib_bounce;

struct softib_bounce *softib_strict_dma_enable(struct device *parent, bool merge);
void softib_strict_dma_disable(struct softib_bounce *bounce);
struct ib_umem *softib_strict_dma_umem_get(struct softib_bounce *bounce, struct ib_device *ibdev,
					   unsigned long addr, size_t size, int access);

#endif /* SOFTIB_MEM_STRICT_DMA_H */
