/* What --evidence keeps. */
#pragma once

#include "cli/publish.h"

/* `baseline` may be NULL. */
int evidence_write(const struct invocation *call, const struct publication *publication,
                   const json_t *baseline);
