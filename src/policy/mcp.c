#include "policy/mcp.h"

#include "lib/text.h"
#include "policy/policy.h"

enum { NAME_LENGTH_MAX = 48, SERVERS_MAX = 32 };

/* A name becomes that of a file and of a socket. */
static bool is_name(const char *name)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
    return length && length <= NAME_LENGTH_MAX && !name[length] && !strchr(".-", *name);
}

bool mcp_server_has_grants(const struct mcp_server *server)
{
    const struct filesystem_policy *files = &server->filesystem;
    return files->read.count || files->write.count || files->keep.count ||
           server->environment.pass.count || server->network.given || server->credentials.count;
}

static int read_url(struct reader *reader, const struct node *node, void *field)
{
    struct mcp_server *server = field;
    struct error problem;
    struct url url = url_split(reader->arena, node->text);
    if (!url_web_port(&url) || url.login)
        return fail_at(reader, node, "expected a URL, as in https://api.test/mcp");
    server->url = node->text;
    server->path = *url.path ? url.path : "/";
    if (endpoint_from_url(reader->arena, &url, &server->host, &problem) < 0)
        return fail_at(reader, node, "%s", problem.text);
    return 0;
}

static void grant_url(const struct grant_walk *walk, const void *field)
{
    const struct mcp_server *server = field;
    if (!server->path)
        return;
    struct grant *grant = grant_add(walk, endpoint_text(walk->arena, &server->host));
    grant->detail = server->path;
    grant->host = &server->host;
}

const struct policy_key mcp_server_keys[] = {
    KEY("command", read_command, offsetof(struct mcp_server, command), &form_command,
        GRANTS(GRANT_SERVER_COMMAND, grant_command), DRILL_DROP,
        "A stdio server's program and arguments. It starts in the workspace, in its own sandbox."),
    KEY("url", read_url, 0, &form_text, GRANTS(GRANT_REMOTE_SERVER, grant_url), DRILL_DROP,
        "A Streamable HTTP server, instead of `command`. List its host under the top-level "
        "`network.allow`, and its token under `credentials`."),
    KEY("filesystem", read_filesystem, offsetof(struct mcp_server, filesystem), &form_filesystem,
        GRANTS_BY_ITS_KEYS, DRILL_DROP, "The server's own grants, as at the top level."),
    KEY("environment", read_environment, offsetof(struct mcp_server, environment),
        &form_environment, GRANTS_BY_ITS_KEYS, DRILL_DROP,
        "The server's own variables, as at the top level."),
    KEY("network", read_network, offsetof(struct mcp_server, network), &form_network,
        GRANTS_BY_ITS_KEYS, DRILL_DROP, "The server's own hosts, as at the top level."),
    KEY("credentials", read_credentials, offsetof(struct mcp_server, credentials),
        &form_credentials, GRANTS_BY_ITS_KEYS, DRILL_DROP,
        "The server's own keys, as at the top level."),
    END_OF_KEYS,
};

static int add_server(struct reader *reader, const struct node *node, struct mcp_servers *all)
{
    struct mcp_server server = {.name = node->key->text, .place = *node};
    if (!is_name(server.name))
        return fail_at(reader, node->key,
                       "a server's name is at most %d letters, digits, dots, dashes and "
                       "underscores, and starts with no dot or dash; rename it",
                       NAME_LENGTH_MAX);
    if (mcp_server_find(all, server.name))
        return fail_at(reader, node->key, "two servers are called \"%s\"; rename one", server.name);
    if (all->count == SERVERS_MAX)
        return fail_at(reader, node->key, "a policy has at most %d servers; remove some",
                       SERVERS_MAX);
    if (read_keys(reader, node, mcp_server_keys, &server) < 0)
        return -1;
    if (!server.command.count == !server.path)
        return fail_at(reader, node, "a server has either `command` or `url`; write one");
    if (server.path && node->children.count > 1)
        return fail_at(reader, node,
                       "a server with a `url` has no sandbox; put its host and its credential "
                       "under the policy's own `network` and `credentials`");
    if (credentials_settle(reader, &server.credentials, &server.network) < 0)
        return -1;
    *list_push(reader->arena, all) = server;
    return 0;
}

int read_mcp(struct reader *reader, const struct node *node, void *field)
{
    if (node->kind != NODE_MAP && node->kind != NODE_EMPTY)
        return fail_at(reader, node, "expected `NAME: {command: [...]}` pairs here");
    list_each (child, &node->children)
        if (add_server(reader, child, field) < 0)
            return -1;
    return 0;
}

static bool is_reached(const struct policy *policy, const struct endpoint *host)
{
    list_each (server, &policy->mcp)
        if (endpoints_match(&server->network.allow, host))
            return true;
    return endpoints_match(&policy->network.allow, host);
}

int mcp_settle(struct reader *reader, const struct policy *policy)
{
    list_each (server, &policy->mcp) {
        if (server->path && !is_reached(policy, &server->host))
            return fail_at(reader, &server->place,
                           "the server \"%s\" is at %s, which cannot be reached; add it to "
                           "network.allow",
                           server->name, endpoint_text(reader->arena, &server->host));
        list_each (credential, &server->credentials) {
            const char *source = credential->from.env ?: credential->env;
            if (strings_have(&policy->environment.pass, source) ||
                strings_have(&server->environment.pass, source))
                return fail_at(reader, &credential->place,
                               "environment.pass would hand a sandbox the real %s; remove it there",
                               source);
        }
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

/* What is hidden from the agent stays hidden, or the agent would ask a server for it. */
static struct policy *without_grants(struct arena *arena, const struct policy *policy)
{
    struct policy *copy = arena_alloc(arena, sizeof *copy);
    *copy = *policy;
    copy->filesystem = (struct filesystem_policy){0};
    copy->environment = (struct environment_policy){0};
    copy->network = (struct network_policy){0};
    copy->credentials = (struct credentials){0};
    copy->agent = (struct agent_policy){0};
    copy->mcp = (struct mcp_servers){0};
    copy->tools = (struct tools){0};
    strings_add_all(arena, &copy->filesystem.hide, policy->filesystem.hide);
    return copy;
}

struct policy *mcp_server_policy(struct arena *arena, const struct policy *policy,
                                 const struct mcp_server *server)
{
    struct policy *copy = without_grants(arena, policy);
    struct strings hidden = copy->filesystem.hide;
    strings_add_all(arena, &hidden, server->filesystem.hide);
    copy->filesystem = server->filesystem;
    copy->filesystem.hide = hidden;
    copy->environment = server->environment;
    copy->network = server->network;
    copy->credentials = server->credentials;
    if (!server->network.given)
        return copy;
    if (!copy->network.writes.others && policy->network.writes.others) {
        copy->network.writes.others = policy->network.writes.others;
        copy->network.writes.given = true;
    }
    list_each (tool, &policy->tools)
        if (tool->kind != ACTION_COMMAND)
            *list_push(arena, &copy->tools) = *tool;
    list_each (other, &policy->mcp)
        if (other->path)
            *list_push(arena, &copy->mcp) = *other;
    return copy;
}

struct policy *mcp_client_policy(struct arena *arena, const struct policy *policy,
                                 const struct mcp_server *server)
{
    struct policy *copy = without_grants(arena, policy);
    list_each (tool, &policy->tools)
        if (tool->kind != ACTION_COMMAND)
            *list_push(arena, &copy->tools) = *tool;
    list_each (other, &policy->mcp)
        if (other->path || other == server)
            *list_push(arena, &copy->mcp) = *other;
    copy->mcp.client_of = server->name;
    copy->log.no_output = true; /* it is the protocol, whose calls are logged as such */
    return copy;
}
