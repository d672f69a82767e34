/* A company's proxy: network.proxy, or else the user's HTTPS_PROXY; less what NO_PROXY lists. */
#pragma once

#include "policy/network.h"

struct upstream {
    struct endpoint proxy; /* `host` is NULL if there is none */
    const char *login;     /* the value of Proxy-Authorization, or NULL */
    struct strings exempt;
    bool resolver_is_silent; /* as it often is, where a proxy is the only way out */
};

int upstream_read(struct arena *arena, const struct network_policy *network,
                  struct upstream *upstream, struct error *err);
bool upstream_serves(const struct upstream *upstream, const struct endpoint *host);
/* Whether plain requests go to the proxy as they are: few proxies tunnel to port 80. */
bool upstream_forwards(const struct upstream *upstream, const struct endpoint *host);
