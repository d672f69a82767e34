/* Commands that a policy runs outside the sandbox. The agent must have no say in what they do, so
 * they start in /, with a PATH that leaves out whatever it can write. */
#pragma once

#include "policy/policy.h"

/* Refuses a command whose program is missing, or whose words name a place that the agent can
 * write. `key` is where the policy has it. An empty command passes. */
int host_command_check(struct arena *arena, const struct policy *policy, const char *key,
                       const struct strings *command, struct error *err);
/* The same for those of credentials and of approval. */
int host_commands_check(struct arena *arena, const struct policy *policy, struct error *err);
/* Becomes the command, with default signals. Returns only on failure, with errno set. */
void host_command_exec(struct arena *arena, const struct policy *policy,
                       const struct strings *command);
