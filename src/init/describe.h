/* What a waiting exec would start, read from the caller's memory. */
#pragma once

#include "base/buffer.h"
#include "init/notify.h"

/* Appends the fields of an INIT_COMMAND. False if there is no such program, as for most tries of a
 * search along PATH. */
bool describe_exec(const struct notification *call, struct buffer *fields);
