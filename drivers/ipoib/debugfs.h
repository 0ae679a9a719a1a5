/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_DEBUGFS_H
#define IPOIB_DEBUGFS_H

void ipoib_debugfs_init(void);
void ipoib_debugfs_exit(void);

#endif /* IPOIB_DEBUGFS_H */
