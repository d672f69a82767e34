/* The `scan` section. */
#pragma once

#include "policy/reader.h"

struct scan_policy {
    struct strings domains; /* names under these count as internal references */
};

read_fn read_scan;
