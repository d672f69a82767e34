/* The `network` section. */
#pragma once

#include "policy/host.h"

struct network_policy {
    struct endpoints allow;
};

read_fn read_network;
