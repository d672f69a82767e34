/* What each well-known agent needs to work in the sandbox. */
#pragma once

#include "policy/policy.h"

/* Lists are separated by spaces. */
struct preset {
    const char *name; /* also its program's */
    const char *title;
    struct provider {
        const char *host;
        enum model_api api;
        const char *key; /* the variable that holds its API key */
    } providers[4];      /* the usual one first; ends with {0} */
    const char *login_hosts; /* that a subscription needs, or NULL if it has no login */
    const char *keep;        /* its private state */
    const char *variables;   /* NAME=VALUE */
    const char *flags;       /* put after the program's name */
    const char *verbs;       /* its own subcommands */
};

extern const struct preset presets[]; /* ends with {0} */

/* NULL, with the choices in `err`, if there is none of that name. */
const struct preset *preset_find(struct arena *arena, const char *name, struct error *err);
/* The preset for the program that a command starts, or NULL. */
const struct preset *preset_for_command(const struct strings *command);
/* Adds what the agent needs and the policy lacks. A key is brokered if its variable is set, or
 * `keyless` says that made-up ones will do. Adds to `notices` what the user should know. */
int preset_apply(struct arena *arena, const struct preset *preset, bool keyless,
                 struct policy *policy, struct strings *notices, struct error *err);
/* The command to run. `words` is a whole command, or only the agent's arguments. */
struct strings preset_command(struct arena *arena, const struct preset *preset,
                              const struct strings *words);
