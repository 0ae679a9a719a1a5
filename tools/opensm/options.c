// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"

#define KEPT	RUN_DIR "/options"
/* Exists from "up" or "sm restart" until "sm stop". */
#define WANTED	KEPT "/wanted"

static const char *const kept_paths[SM_OPTIONS] = {
	[SM_OPTION_CONFIG] = KEPT "/sm-config",
	[SM_OPTION_PARTITIONS] = KEPT "/partitions",
	[SM_OPTION_ENGINE] = KEPT "/routing-engine",
};

int sm_options_read(struct sm_options *options)
{
	for (enum sm_option i = 0; i < SM_OPTIONS; i++) {
		const char *argument = options->arguments[i];

		if (!argument)
			continue;
		options->texts[i] = i == SM_OPTION_ENGINE ? strdup(argument) :
							    read_text("%s", argument);
		if (!options->texts[i])
			return fail_errno("cannot read %s", argument);
	}
	return 0;
}

int sm_options_keep(const struct sm_options *options)
{
	/* They may hold the subnet's keys. */
	if (mkdir(KEPT, 0700) && errno != EEXIST)
		return fail_errno("cannot create " KEPT);
	for (enum sm_option i = 0; i < SM_OPTIONS; i++) {
		if (options->texts[i] && write_text(kept_paths[i], 0600, options->texts[i]))
			return fail_errno("cannot write %s", kept_paths[i]);
	}
	return write_text(WANTED, 0600, "") ? fail_errno("cannot write " WANTED) : 0;
}

void sm_options_recall(struct sm_options *options)
{
	*options = (struct sm_options){};
	for (enum sm_option i = 0; i < SM_OPTIONS; i++)
		options->texts[i] = read_text("%s", kept_paths[i]);
}

void sm_options_free(struct sm_options *options)
{
	for (enum sm_option i = 0; i < SM_OPTIONS; i++)
		free(options->texts[i]);
}

bool sm_is_wanted(void)
{
	return path_exists(WANTED);
}

void sm_forget_wanted(void)
{
	unlink(WANTED);
}
