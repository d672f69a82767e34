/* Adds to a policy and a command what a well-known agent needs to work in the sandbox. */
#pragma once

#include "policy/agents.h"
#include "policy/policy.h"

/* NULL, with the choices in `err`, if there is none of that name. */
const struct preset *preset_find(struct arena *arena, const char *name, struct error *err);
/* The preset for the program that a command starts, or NULL. */
const struct preset *preset_for_command(const struct strings *command);
/* Adds what the agent needs and the policy lacks. A key is brokered if its variable is set, or
 * `keyless` says that made-up ones will do. Adds to `notices` what the user should know. */
int preset_apply(struct arena *arena, const struct preset *preset, bool keyless,
                 struct policy *policy, struct strings *notices, struct error *err);
/* The grants that preset_apply() would add to a policy as it was parsed, which stays unchanged. */
int preset_grants(struct arena *arena, const struct preset *preset, const struct policy *policy,
                  struct grants *added, struct error *err);
/* Has unlisted hosts held if a person is there to answer, unless the policy has chosen or its tier
 * is for unvetted work; else refused in words. The agent's own chatter is neither held nor
 * mentioned. */
int preset_ask_at_the_wall(struct arena *arena, const struct preset *preset, struct policy *policy,
                           bool attended, struct error *err);
/* The command to run. `argv` is a whole command, or only the agent's arguments. `flags` go before
 * those. */
struct strings preset_command(struct arena *arena, const struct preset *preset,
                              const struct policy *policy, const struct strings *flags,
                              const struct strings *argv);
/* Whether `argv` starts a conversation, and not a login, say, or another program. */
bool preset_converses(struct arena *arena, const struct preset *preset, const struct strings *argv);
/* The same, and it leaves open which conversation. */
bool preset_can_continue(struct arena *arena, const struct preset *preset,
                         const struct strings *argv);
/* `argv`, changed to go on with the latest conversation. If it is recalled from the first start, it
 * loses its opening prompt. */
struct strings preset_continue(struct arena *arena, const struct preset *preset,
                               const struct strings *argv, bool is_recalled);
/* Whether the tier lets anything last from one run to the next. */
bool preset_keeps_state(const struct policy *policy);
/* Whether the policy brokers none of its keys, so that it has to log in, and holds that login. */
bool preset_logs_in(const struct preset *preset, const struct policy *policy);
bool preset_shares_login(const struct preset *preset, const struct policy *policy);
/* Whether the user's own instructions, skills, commands and settings are copied in. */
bool preset_copies_personal(const struct policy *policy);
/* Fails unless the agent's program is on PATH. */
int preset_need_program(struct arena *arena, const struct preset *preset, struct error *err);
/* A launcher that runs a command in the agent's own sandbox. `relay` is the program that drives the
 * agent, and `flags` are the user's flags for it. */
int preset_own_launcher(struct arena *arena, const struct preset *preset, const char *relay,
                        const struct strings *flags, struct strings *launcher, struct error *err);
