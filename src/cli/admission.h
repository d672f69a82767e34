/* What stands between a policy and a run: its tier, and for --unattended, a current pass. */
#pragma once

#include "cli/command.h"
#include "policy/policy.h"

#define FLAG_UNATTENDED                                                                     \
    {                                                                                       \
        "unattended", NULL, "refuse unless the checklist's pass for this policy is current" \
    }
#define FLAG_PRESET                                                                     \
    {                                                                                   \
        "agent", "NAME", "add this agent's preset to the policy, as `run --agent` does" \
    }

int admission_check(const struct invocation *call, const struct policy *policy);
/* For the commands that assess a policy, so that they see the one that `run --agent` would use. */
int admission_add_preset(const struct invocation *call, struct policy *policy);
