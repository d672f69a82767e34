/* The `mcp` section: servers, each with grants of its own. */
#pragma once

#include "policy/credentials.h"
#include "policy/walls.h"

struct mcp_server {
    const char *name;
    struct strings command; /* of a stdio server, or empty */
    struct endpoint host;   /* of a Streamable HTTP server */
    const char *path;       /* ...or NULL */

    struct filesystem_policy filesystem;
    struct environment_policy environment;
    struct network_policy network;
    struct credentials credentials;
};

struct mcp_servers LIST(struct mcp_server);

read_fn read_mcp;

const struct mcp_server *mcp_server_find(const struct mcp_servers *servers, const char *name);
