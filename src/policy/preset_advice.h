/* What the user is told about an agent's login and variables. */
#pragma once

#include "policy/agents.h"
#include "policy/policy.h"

/* Adds a notice for each of its variables that is set, but does not reach it. */
void preset_mention_withheld(struct arena *arena, const struct preset *preset,
                             const struct policy *policy, struct strings *notices);
/* Tells the user how to log in. */
const char *preset_login_advice(struct arena *arena, const struct preset *preset,
                                const struct policy *policy);
/* What a report should say of that login; NULL if the agent holds none. */
const char *preset_login_warning(struct arena *arena, const struct preset *preset,
                                 const struct policy *policy);
