// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <time.h>

#include "report.h"
#include "wait.h"

#define NSEC_PER_MSEC	1000000
#define PAUSE_MIN_MS	10
#define PAUSE_MAX_MS	250
/* The pause grows with the wait, and so adds at most this share to it. */
#define PAUSE_DIVISOR	32

static sig_atomic_t interrupted;
static bool ignored;

static void on_interrupt(int signal)
{
	__atomic_store_n(&interrupted, 1, __ATOMIC_RELAXED);
}

/* From now on a signal only makes check_interrupt() fail, so that work can be undone. */
void catch_interrupts(void)
{
	struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

/* For work that must not be left half done. Unlike SIG_IGN, this does not pass to a program. */
void ignore_interrupts(void)
{
	catch_interrupts();
	ignored = true;
}

/* Fails once for each signal, so that the undoing can wait in its turn. */
int check_interrupt(void)
{
	if (ignored)
		return 0;
	return __atomic_exchange_n(&interrupted, 0, __ATOMIC_RELAXED) ? fail("interrupted") : 0;
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * MSEC_PER_SEC + now.tv_nsec / NSEC_PER_MSEC;
}

/* Returns the last result of @probe, which is WAIT_PENDING if time ran out. */
enum wait_result wait_until(enum wait_result (*probe)(void *context), void *context,
			    unsigned int seconds)
{
	uint64_t start = now_ms();

	for (;;) {
		uint64_t waited = now_ms() - start;
		uint64_t pause = MIN(PAUSE_MIN_MS + waited / PAUSE_DIVISOR, PAUSE_MAX_MS);
		enum wait_result result = probe(context);

		if (result != WAIT_PENDING || waited >= (uint64_t)seconds * MSEC_PER_SEC)
			return result;
		if (check_interrupt())
			return WAIT_FAILED;
		/* A dear probe must leave the processor to what it waits for. */
		poll(NULL, 0, MAX(pause, now_ms() - start - waited));
	}
}
