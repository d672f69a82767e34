/* The monitor's work on the host: a credential's value, and the policy's commands. These wait. */
#pragma once

#include "gateway/monitor.h"

int source_fetch(struct gateway *gateway, const struct credential *credential,
                 struct monitor_result *result, struct error *err);
/* The command finds the value in the credential's own variable. */
int source_revoke(struct gateway *gateway, const struct credential *credential, const char *value,
                  struct error *err);
/* `held` is an entry of `pending`, as JSON. */
int source_notify(struct gateway *gateway, const char *held, struct error *err);
