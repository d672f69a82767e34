/* Landlock beneath the mounts: the plan's rights again, by a second mechanism. */
#pragma once

#include "sandbox/plan.h"

/* The kernel's Landlock ABI, or -1 with errno set. */
int landlock_version(void);
/* Call inside the new root, with no_new_privs set and the standard streams in place. */
int landlock_enter(const struct plan *plan, struct error *err);
