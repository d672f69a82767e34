/* IP addresses and host names: reading them, and whose they are. */
#pragma once

#include "scan/detect/detect.h"

enum reach { REACH_NOWHERE, REACH_PRIVATE, REACH_PUBLIC };

/* Reads the address that starts at `text->start`, and sets `text->end`. Loopback, multicast,
 * documentation addresses, version numbers and all that is no address reach nowhere. */
enum reach read_address4(const struct passage *passage, struct slice *text);
/* The same, where `text` is any part of the address to begin with. */
enum reach read_address6(const struct passage *passage, struct slice *text);

/* A URL whose host has no domain, such as http://jenkins/. `hit` is its "://". */
bool detect_short_host(const struct passage *passage, struct slice hit, struct slice host);
