/* Which policy files the user has accepted: this content, at this path. */
#pragma once

#include "policy/policy.h"

enum trust { TRUST_NEVER_GIVEN, TRUST_OUTDATED, TRUST_CURRENT };

enum trust trust_lookup(struct arena *arena, const struct policy *policy);
int trust_give(struct arena *arena, const struct policy *policy, struct error *err);
/* `path` as in policy.path. Succeeds if it was not trusted either. */
int trust_revoke(struct arena *arena, const char *path, struct error *err);

/* Everything that the policy opens, runs or excuses, a line each. Not yet safe for a terminal. */
struct strings trust_grants(struct arena *arena, const struct policy *policy);
