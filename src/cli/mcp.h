/* What `run` needs to know of `stockade mcp`. */
#pragma once

#include "cli/command.h"
#include "policy/policy.h"

/* If this run is that of `stockade mcp NAME`, cuts the policy down to that server. */
int mcp_prepare_run(const struct invocation *call, struct policy *policy);
