/* What the agent is told of where it is. */
#pragma once

#include "policy/policy.h"

/* In Markdown. */
const char *agent_briefing(struct arena *arena, const struct policy *policy);
