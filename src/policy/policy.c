#include "policy/policy.h"

#include "lib/digest.h"
#include "lib/file.h"
#include "lib/mock_server.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/search_path.h"
#include "lib/text.h"
#include "policy/writes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

static int read_version(struct reader *reader, const struct node *node, void *field)
{
    (void)field;
    if (!text_equal(node->text, "1"))
        return fail_at(
            reader, node,
            "policy version \"%.16s\" is unknown; write `version: 1`, or upgrade Stockade",
            node->text);
    return 0;
}

static const char *const version_names[] = {"1", NULL};
static const char *const tier_names[] = {"0", "1", "2", "3", "4", NULL};
const char *const isolation_names[] = {"namespaces", "microvm", NULL};

static int read_tier(struct reader *reader, const struct node *node, void *field)
{
    int level = read_choice(reader, node, tier_names);
    *(struct tier *)field = (struct tier){true, (unsigned)level};
    return level < 0 ? -1 : 0;
}

static int read_isolation(struct reader *reader, const struct node *node, void *field)
{
    int choice = read_choice(reader, node, isolation_names);
    *(enum isolation *)field = (enum isolation)choice;
    return choice < 0 ? -1 : 0;
}

/* Each tier includes those below it, so a lower tier shows as the loss of a restriction. */
static void grant_tier(const struct grant_walk *walk, const void *field)
{
    const struct tier *tier = field;
    for (unsigned level = 1; tier->given && level <= tier->level; level++)
        grant_add(walk, tier_names[level]);
}

static void grant_isolation(const struct grant_walk *walk, const void *field)
{
    if (*(const enum isolation *)field == ISOLATION_MICROVM)
        grant_add(walk, NULL);
}

/* Grants are listed in the order of the rows, here and in each section. */
static const struct policy_key policy_keys[] = {
    KEY("version", read_version, 0, ONE_OF(version_names), GRANTS_NOTHING, DRILL_KEEP,
        "The format of this file."),
    KEY("tier", read_tier, offsetof(struct policy, tier), ONE_OF(tier_names),
        GRANTS(RESTRICT_TIER, grant_tier), DRILL_KEEP,
        "How much is at stake. A run is refused if the policy lacks what its tier needs."),
    KEY("isolation", read_isolation, offsetof(struct policy, isolation), ONE_OF(isolation_names),
        GRANTS(RESTRICT_MICROVM, grant_isolation), DRILL_KEEP,
        "Whether the sandbox has a kernel of its own. The default is namespaces."),
    KEY("workspace", read_workspace, offsetof(struct policy, workspace), SECTION(workspace_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "The project's directory."),
    KEY("nesting", read_bool, offsetof(struct policy, nesting), &form_flag,
        GRANTS(GRANT_NESTING, grant_if_set), DRILL_KEEP,
        "Lets the agent start sandboxes of its own, and leaves Landlock's file rules off."),
    KEY("microvm", read_microvm, offsetof(struct policy, microvm), SECTION(microvm_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "Settings for isolation: microvm."),
    KEY("filesystem", read_filesystem, offsetof(struct policy, filesystem), &form_filesystem,
        GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "Host paths that are visible besides the system directories and the workspace."),
    KEY("environment", read_environment, offsetof(struct policy, environment), &form_environment,
        GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "Environment variables, besides the few harmless ones that are always passed."),
    KEY("network", read_network, offsetof(struct policy, network), &form_network,
        GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "With this section the sandbox gets a gateway, its only way out."),
    KEY("credentials", read_credentials, offsetof(struct policy, credentials), &form_credentials,
        GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "Keys that the gateway holds. The agent sees a placeholder."),
    KEY("agent", read_agent, offsetof(struct policy, agent), SECTION(agent_keys),
        GRANTS_BY_ITS_KEYS, DRILL_DROP, "Settings for `stockade run --agent`."),
    KEY("mcp", read_mcp, offsetof(struct policy, mcp), MAP_OF(mcp_server_keys, struct mcp_server),
        GRANTS_BY_ITS_KEYS, DRILL_NAMES_ONLY, "MCP servers, by name."),
    KEY("tools", read_tools, offsetof(struct policy, tools), LIST_OF(tool_keys, struct tool),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "What the agent may do. The first match decides."),
    KEY("approval", read_approval, offsetof(struct policy, approval), SECTION(approval_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "Actions that wait for a person."),
    KEY("rate", read_rate, offsetof(struct policy, rate), &form_rate,
        GRANTS(RESTRICT_LIMIT, grant_rate), DRILL_KEEP,
        "The rate limit for all of the run's actions together. There is none by default."),
    KEY("read_rate", read_rate, offsetof(struct policy, read_rate), &form_rate,
        GRANTS(GRANT_READ_RATE, grant_read_rate), DRILL_KEEP,
        "A separate rate limit for downloads, which then do not count towards `rate`."),
    KEY("models", read_models, offsetof(struct policy, models),
        LIST_OF(model_keys, struct model_host), GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "Hosts whose calls are metered."),
    KEY("budget", read_budget, offsetof(struct policy, budget), SECTION(budget_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "A hard cap on what is spent on models."),
    KEY("limits", read_limits, offsetof(struct policy, limits), SECTION(limits_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "Limits on resources. Each makes its check required."),
    KEY("log", read_log, offsetof(struct policy, log), SECTION(log_keys), GRANTS_BY_ITS_KEYS,
        DRILL_KEEP, "The audit log."),
    KEY("scope", read_scope, offsetof(struct policy, scope), SECTION(scope_keys),
        GRANTS_BY_ITS_KEYS, DRILL_DROP,
        "The only hosts that a check may contact, and on whose authority."),
    KEY("require", read_require, offsetof(struct policy, require), &form_texts,
        GRANTS(RESTRICT_REQUIRE, grant_required), DRILL_KEEP,
        "Advisory checks, or boundaries, that must pass."),
    KEY("accept", read_accept, offsetof(struct policy, accept),
        LIST_OF(acceptance_keys, struct acceptance), GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "Waivers: checks that may be open until a given date."),
    KEY("scan", read_scan, offsetof(struct policy, scan), SECTION(scan_keys), GRANTS_BY_ITS_KEYS,
        DRILL_DROP, "The scanner."),
    KEY("record", read_record, offsetof(struct policy, record), SECTION(record_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP,
        "What the decision record needs beyond the rest of the policy."),
    KEY("worksheet", read_worksheet, offsetof(struct policy, worksheet), SECTION(worksheet_keys),
        GRANTS_BY_ITS_KEYS, DRILL_KEEP, "The answers given to `stockade init`."),
    KEY("checklist", read_checklist, offsetof(struct policy, checklist), SECTION(checklist_keys),
        GRANTS_BY_ITS_KEYS, DRILL_DROP, "Settings for `stockade checklist`."),
    END_OF_KEYS,
};

const struct key_form policy_form = {
    .title = POLICY_FILE_NAME,
    .description = "What an agent may do. stockade run enforces it, and stockade check proves a "
                   "sandbox against it. Only version is needed: whatever is not granted is denied, "
                   "and an unknown key is an error. One value may stand in place of a list.",
    .keys = policy_keys,
};

/* A rule that could never apply is a mistake, and would leave something unguarded. */
static int check_tool(struct reader *reader, const struct policy *policy, const struct tool *tool)
{
    struct endpoints reached = {0};
    struct strings servers = {0};
    bool served = false;
    if (tool->kind == ACTION_HTTP)
        endpoints_add_allowed(reader->arena, &reached, &tool->host, &policy->network.allow);
    list_each (server, &policy->mcp) {
        if (tool->kind == ACTION_HTTP)
            endpoints_add_allowed(reader->arena, &reached, &tool->host, &server->network.allow);
        strings_add(reader->arena, &servers, server->name);
        served |= tool->server && fnmatch(tool->server, server->name, 0) == 0;
    }
    if (tool->kind == ACTION_HTTP && !reached.count)
        return fail_at(reader, &tool->place,
                       "the tool \"%.64s\" is for %s, which cannot be reached; add it to "
                       "network.allow",
                       tool->name, endpoint_text(reader->arena, &tool->host));
    if (tool->kind == ACTION_MCP && !served)
        return fail_at(reader, &tool->place, "there is no MCP server \"%.64s\"; %s", tool->server,
                       servers.count ? text_suggest(reader->arena, tool->server, &servers)
                                     : "add it under `mcp`");
    return 0;
}

static int settle(struct reader *reader, struct policy *policy)
{
    list_each (tool, &policy->tools)
        if (check_tool(reader, policy, tool) < 0)
            return -1;
    list_each (credential, &policy->credentials) {
        const char *source = credential->from.env ?: credential->env;
        if (strings_have(&policy->environment.pass, source))
            return fail_at(reader, &credential->place,
                           "environment.pass would hand the agent the real %s; remove it there",
                           source);
    }
    list_each (server, &policy->mcp)
        if (writes_settle(reader, &server->network) < 0)
            return -1;
    if (writes_settle(reader, &policy->network) < 0 || mcp_settle(reader, policy) < 0)
        return -1;
    return credentials_settle(reader, &policy->credentials, &policy->network);
}

bool policy_has_network(const struct policy *policy)
{
    return policy->network.given;
}

bool policy_needs_gateway(const struct policy *policy)
{
    return policy_has_network(policy) || policy->tools.count || policy->mcp.count;
}

bool policy_reads_traffic(const struct policy *policy)
{
    bool reads = policy->credentials.count || policy->models.count ||
                 policy->network.writes.given || policy->network.unlisted >= UNLISTED_ASK ||
                 tools_have(&policy->tools, ACTION_HTTP) || policy->tier.level >= TIER_TWO_STEPS ||
                 mock_settings_inherited().socket;
    list_each (server, &policy->mcp)
        reads |= server->path != NULL;
    return reads && policy_has_network(policy);
}

const char *const company_ca_variables[] = {"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
                                            "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", NULL};

struct strings policy_company_cas(struct arena *arena, const struct policy *policy)
{
    struct strings writable = {0};
    struct strings files = {0};
    strings_add(arena, &writable, policy->root);
    paths_add_resolved(arena, &writable, &policy->filesystem.write);
    for (const char *const *name = company_ca_variables; *name; name++) {
        const char *path = getenv(*name) ?: "";
        if (*path == '/' && path_is_file(path) && !text_equal(path, system_ca_bundle() ?: "") &&
            !path_is_rewritable(arena, &writable, path))
            strings_add_new(arena, &files, path);
    }
    return files;
}

bool policy_changes_cas(const struct policy *policy)
{
    scoped_arena scratch = {0};
    return policy_reads_traffic(policy) ||
           (policy_has_network(policy) && (policy->network.ca.count || getenv("SSL_CERT_FILE") ||
                                           policy_company_cas(&scratch, policy).count));
}

int policy_parse(struct arena *arena, const char *file, const struct buffer *content,
                 struct policy *policy, struct error *err)
{
    struct reader reader = {arena, file, user_home(arena), policy->root, err};
    struct node root;
    if (yaml_read(arena, file, content, &root, err) < 0)
        return -1;
    /* A newer version explains unknown keys, so it is reported before them. */
    const struct node *version = node_child(&root, "version");
    if (version && read_version(&reader, version, NULL) < 0)
        return -1;
    if (read_keys(&reader, &root, policy_keys, policy) < 0)
        return -1;
    if (!version)
        return fail_at(&reader, &root, "\"version\" is missing; start the file with `version: 1`");
    char *copy = arena_alloc(arena, content->length + 1);
    memcpy(copy, buffer_text(content), content->length);
    *list_push(arena, &policy->texts) =
        (struct policy_text){copy, content->length, arena_strdup(arena, file)};
    return settle(&reader, policy);
}

int policy_copy(struct arena *arena, const struct policy *policy, struct policy *copy,
                struct error *err)
{
    *copy = (struct policy){.root = policy->root, .path = policy->path};
    list_each (text, &policy->texts) {
        scoped_buffer content = {0};
        buffer_add(&content, text->bytes, text->length);
        if (policy_parse(arena, text->origin, &content, copy, err) < 0)
            return -1;
    }
    return 0;
}

int policy_load(struct arena *arena, const char *file, struct policy *policy, struct error *err)
{
    scoped_buffer content = {0};
    /* Projects may share one policy by a link, and trust goes by its content. But a clone's link
     * may lead to any private file, which must be neither waited for nor quoted. */
    struct error refusal;
    bool elsewhere = project_file_check(policy->root, file, &refusal) < 0;
    if (elsewhere && !path_is_file(file))
        return fail(err, "cannot read the policy: %s", refusal.text);
    /* Too large a file is refused by the parser, with a position like any other fault. */
    if (file_read(AT_FDCWD, file, YAML_BYTES_MAX, &content) < 0 && errno != EFBIG)
        return fail_errno(err, "cannot read the policy %s", file);
    if (policy_parse(arena, file, &content, policy, err) < 0)
        return elsewhere ? fail(err, "the policy is not valid, and %s", refusal.text) : -1;
    policy->sha256 = digest_hex(arena, buffer_text(&content), content.length);
    /* The name is kept even if it is a link: trust belongs to the place where it was found. */
    policy->path = path_join(arena, path_resolve(arena, path_parent(arena, file)), path_name(file));
    policy->texts.items[policy->texts.count - 1].origin = policy->path;
    return 0;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

const char *policy_find(struct arena *arena, const char *directory)
{
    const char *nearest = NULL;
    for (const char *at = directory;; at = path_parent(arena, at)) {
        const char *path = path_join(arena, at, POLICY_FILE_NAME);
        if (!nearest && exists(path))
            nearest = path;
        if ((nearest && at == directory) || exists(path_join(arena, at, ".git")))
            return nearest;
        if (text_equal(at, "/"))
            return NULL;
    }
}

static void add_sources(struct arena *arena, const struct credentials *credentials,
                        struct strings *files)
{
    list_each (credential, credentials)
        if (credential->from.file)
            strings_add_new(arena, files, path_resolve(arena, credential->from.file));
}

struct strings policy_credential_files(struct arena *arena, const struct policy *policy)
{
    struct strings files = {0};
    add_sources(arena, &policy->credentials, &files);
    list_each (server, &policy->mcp)
        add_sources(arena, &server->credentials, &files);
    return files;
}
