/* Where connections come from: the sandbox's doors, and published ports on the host. */
#pragma once

#include "gateway/gateway.h"

/* Takes the doors when the sandbox's set-up sends them. */
int ways_in_await(struct gateway *gateway, struct error *err);
/* Listens on the host's loopback, for network.publish. */
int ways_in_publish(struct gateway *gateway, struct error *err);
