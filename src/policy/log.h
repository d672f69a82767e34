/* The `log` section. */
#pragma once

#include "policy/reader.h"

struct log_policy {
    bool no_output; /* `output: false`: what the command prints is not recorded */
};

read_fn read_log;
