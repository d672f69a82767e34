#include "policy/mcp.h"

#include "base/text.h"

static int read_url(struct reader *reader, const struct node *node, void *field)
{
    struct mcp_server *server = field;
    struct error problem;
    const char *secure = text_after(node->text, "https://");
    const char *rest = secure ?: text_after(node->text, "http://");
    if (!rest)
        return fail_at(reader, node, "expected a URL, as in https://api.test/mcp");
    size_t length = strcspn(rest, "/");
    server->path = rest[length] ? rest + length : "/";
    if (endpoint_parse(reader->arena, arena_strndup(reader->arena, rest, length), secure ? 443 : 80,
                       false, &server->host, &problem) < 0)
        return fail_at(reader, node, "%s", problem.text);
    return 0;
}

int read_mcp(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"command", read_command, offsetof(struct mcp_server, command), false},
        {"url", read_url, 0, false},
        {"filesystem", read_filesystem, offsetof(struct mcp_server, filesystem), false},
        {"environment", read_environment, offsetof(struct mcp_server, environment), false},
        {"network", read_network, offsetof(struct mcp_server, network), false},
        {"credentials", read_credentials, offsetof(struct mcp_server, credentials), false},
        {0},
    };
    if (node->kind != NODE_MAP && node->kind != NODE_EMPTY)
        return fail_at(reader, node, "expected `NAME: {command: [...]}` pairs here");
    list_each (child, &node->children) {
        struct mcp_server *server = list_push(reader->arena, (struct mcp_servers *)field);
        server->name = child->key->text;
        if (read_map(reader, child, keys, server) < 0 ||
            credentials_settle(reader, &server->credentials, &server->network) < 0)
            return -1;
        if (!server->command.count == !server->path)
            return fail_at(reader, child, "a server has either `command` or `url`; write one");
    }
    return 0;
}

const struct mcp_server *mcp_server_find(const struct mcp_servers *servers, const char *name)
{
    list_each (server, servers)
        if (text_equal(server->name, name))
            return server;
    return NULL;
}
