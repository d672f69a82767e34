/* A draft as YAML that a person will read and edit. */
#include "assess/setup/draft.h"

#include "assess/setup/survey.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "lib/yaml_write.h"
#include "policy/tier.h"

#include <inttypes.h>

struct draft_page {
    const struct policy_draft *draft;
    struct arena *arena;
    struct buffer *out;
};

static void put_text(const struct draft_page *page, const char *key, const char *text)
{
    if (text)
        buffer_printf(page->out, "  %s: %s\n", key, yaml_string(page->arena, text));
}

static void put_record(const struct draft_page *page)
{
    const struct record_policy *record = &page->draft->record;
    buffer_puts(page->out, "\nrecord: # with the rules below, this is the decision record\n");
    put_text(page, "agent", record->agent);
    put_text(page, "job", record->job);
    put_text(page, "owner", record->owner);
    put_text(page, "rollback", record->rollback);
    put_text(page, "kill_switch", record->kill_switch);
    buffer_printf(page->out, "  review: %s\n", format_date(page->arena, record->review));
}

static void put_worksheet(const struct draft_page *page)
{
    const struct worksheet *worksheet = &page->draft->worksheet;
    buffer_puts(page->out, "\nworksheet: # your answers, which select the tier\n");
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        struct strings words = {0};
        list_each (answer, &worksheet->answers)
            if (answer->term->topic == topic)
                strings_add(page->arena, &words,
                            answer->note ? arena_printf(page->arena, "{%s: %s}", answer->term->word,
                                                        yaml_string(page->arena, answer->note))
                                         : answer->term->word);
        buffer_printf(page->out, "  %s: [%s]\n", topic_names[topic],
                      strings_join(page->arena, &words, ", "));
    }
    put_text(page, "undo", worksheet->undo);
    put_text(page, "approver", worksheet->approver);
    put_text(page, "evidence", worksheet->evidence);
}

/* From the workspace or from home, so that the policy serves a colleague too. */
static void put_paths(const struct draft_page *page, const char *key, const struct strings *paths)
{
    struct strings shown = {0};
    list_each (path, paths) {
        const char *in_project = path_below(*path, page->draft->root);
        const char *in_home = path_below(*path, user_home(page->arena));
        if (in_project)
            strings_add(page->arena, &shown, arena_printf(page->arena, "./%s", in_project));
        else if (in_home)
            strings_add(page->arena, &shown, arena_printf(page->arena, "~/%s", in_home));
        else
            strings_add(page->arena, &shown, *path);
    }
    if (shown.count)
        buffer_printf(page->out, "  %s: %s\n", key, yaml_strings(page->arena, &shown));
}

static void put_filesystem(const struct draft_page *page)
{
    const struct filesystem_policy *paths = &page->draft->filesystem;
    if (paths->read.count || paths->write.count || paths->hide.count || paths->keep.count)
        buffer_puts(page->out, "\nfilesystem: # besides the workspace\n");
    put_paths(page, "read", &paths->read);
    put_paths(page, "write", &paths->write);
    put_paths(page, "hide", &paths->hide);
    put_paths(page, "keep", &paths->keep);
}

static void put_environment(const struct draft_page *page, const char *indent,
                            const struct environment_policy *environment)
{
    if (environment->pass.count || environment->set.count)
        buffer_printf(page->out, "%senvironment:\n", *indent ? indent : "\n");
    if (environment->pass.count)
        buffer_printf(page->out, "%s  pass: %s\n", indent,
                      yaml_strings(page->arena, &environment->pass));
    if (environment->set.count)
        buffer_printf(page->out, "%s  set:\n", indent);
    list_each (entry, &environment->set) {
        size_t length = strcspn(*entry, "=");
        buffer_printf(page->out, "%s    %s: %s\n", indent,
                      yaml_string(page->arena, arena_strndup(page->arena, *entry, length)),
                      yaml_string(page->arena, *entry + length + 1));
    }
}

static const char *host_value(const struct draft_page *page, const struct draft_host *host)
{
    return yaml_string(page->arena, draft_host_text(page->arena, &host->endpoint));
}

static void put_writes(const struct draft_page *page)
{
    const char *heading =
        "  tunnel: # these do not speak HTTP, so their traffic passes unread, with no approval\n";
    buffer_puts(page->out, "  writes: ask # every write waits for approval\n");
    list_each (host, &page->draft->hosts)
        if (endpoint_needs_tunnel(&host->endpoint)) {
            buffer_printf(page->out, "%s    - %s\n", heading, host_value(page, host));
            heading = "";
        }
}

static void put_network(const struct draft_page *page)
{
    const struct policy_draft *draft = page->draft;
    if (draft->hosts.count)
        buffer_puts(page->out,
                    "\nnetwork:\n  allow: # no other host can be reached; `stockade log` "
                    "shows what was refused\n");
    list_each (host, &draft->hosts)
        buffer_printf(page->out, "    - %s # %s\n", host_value(page, host),
                      text_safe(page->arena, host->why));
    if (draft->hosts.count)
        put_writes(page);
    if (draft->publish.count)
        buffer_printf(page->out, "%s  publish: [%s]\n", draft->hosts.count ? "" : "\nnetwork:\n",
                      strings_join(page->arena, &draft->publish, ", "));
    if (draft->credentials.count)
        buffer_puts(page->out, "\ncredentials: # the agent sees a placeholder, never the value\n");
    list_each (credential, &draft->credentials)
        buffer_printf(page->out, "  - {env: %s, hosts: %s%s}\n",
                      yaml_string(page->arena, credential->env),
                      yaml_strings(page->arena, &credential->hosts),
                      credential->command.count
                          ? arena_printf(page->arena, ",\n     from: {command: %s}",
                                         yaml_strings(page->arena, &credential->command))
                          : "");
    const char *heading = "\nmodels: # calls to these count against the budget\n";
    list_each (host, &draft->hosts)
        if (host->role == HOST_MODEL) {
            buffer_printf(page->out, "%s  - {host: %s, api: %s%s%s}\n", heading,
                          host_value(page, host), model_api_names[host->api],
                          host->root ? ", root: " : "",
                          host->root ? yaml_string(page->arena, host->root) : "");
            heading = "";
        }
}

static void put_servers(const struct draft_page *page)
{
    if (page->draft->servers.count)
        buffer_puts(page->out, "\nmcp: # each runs in a sandbox of its own\n");
    list_each (server, &page->draft->servers) {
        buffer_printf(page->out, "  %s:\n", yaml_string(page->arena, server->name));
        if (server->url)
            buffer_printf(page->out, "    url: %s\n", yaml_string(page->arena, server->url));
        else
            buffer_printf(page->out, "    command: %s\n",
                          yaml_strings(page->arena, &server->command));
        put_environment(page, "    ", &server->environment);
    }
}

struct draft_rule {
    const char *name, *kind, *pattern;
    enum answer answer;
    const char *purpose;
    const char *when; /* or NULL */
};

static void put_rule(const struct draft_page *page, struct draft_rule rule)
{
    buffer_printf(page->out, "  - {name: %s, %s: %s, ", yaml_string(page->arena, rule.name),
                  rule.kind, yaml_string(page->arena, rule.pattern));
    if (rule.when)
        buffer_printf(page->out, "when: %s, ", rule.when);
    buffer_printf(page->out, "risk: %s, action: %s,\n",
                  rule.answer == ANSWER_ALLOW ? "read" : "external", answer_names[rule.answer]);
    buffer_printf(page->out, "     owner: %s, purpose: %s}\n",
                  yaml_string(page->arena, page->draft->record.owner), rule.purpose);
}

static void put_login_rules(const struct draft_page *page, const char *host, const char *all_paths)
{
    struct arena *arena = page->arena;
    struct strings paths = strings_split(arena, all_paths, " ");
    list_each (path, &paths) {
        const char *name = arena_printf(arena, "login-%s", host);
        if (path != paths.items)
            name = arena_printf(arena, "%s-%s", name, strrchr(*path, '/') + 1);
        put_rule(page,
                 (struct draft_rule){name, "http", arena_printf(arena, "POST %s%s", host, *path),
                                     ANSWER_ALLOW, .purpose = "Get or renew the login"});
    }
}

/* A forced push has a rule of its own, so that it stays held if the user allows the others. */
static void put_push_rules(const struct draft_page *page, const char *host)
{
    struct arena *arena = page->arena;
    const char *push = arena_printf(arena, "POST %s/**/git-receive-pack", host);
    put_rule(page, (struct draft_rule){arena_printf(arena, "force-push-%s", host), "http", push,
                                       ANSWER_ASK, "Rewrite shared history", .when = "force"});
    put_rule(page, (struct draft_rule){arena_printf(arena, "push-%s", host), "http", push,
                                       ANSWER_ASK, .purpose = "Publish a branch"});
}

static void put_host_rules(const struct draft_page *page, const struct draft_host *host)
{
    struct arena *arena = page->arena;
    const char *name = draft_host_text(arena, &host->endpoint);
    if (host->login_paths)
        put_login_rules(page, name, host->login_paths);
    if (host->role == HOST_GIT)
        put_push_rules(page, name);
    if (host->role == HOST_REGISTRY)
        put_rule(page, (struct draft_rule){arena_printf(arena, "publish-%s", name), "http",
                                           arena_printf(arena, "POST,PUT,PATCH,DELETE %s/**", name),
                                           ANSWER_DENY, "Publish a package", .when = "write"});
}

static void put_tools(const struct draft_page *page)
{
    buffer_puts(page->out,
                "\ntools: # the first match wins; actions are allow, deny, ask and mock\n");
    put_rule(page, (struct draft_rule){"sudo", "command", "sudo", ANSWER_DENY,
                                       .purpose = "Act as another user"});
    list_each (host, &page->draft->hosts)
        put_host_rules(page, host);
    if (page->draft->servers.count)
        buffer_puts(page->out,
                    "  # Every MCP call waits for approval. List harmless ones above, as "
                    "`risk: read`.\n");
    list_each (server, &page->draft->servers)
        put_rule(page, (struct draft_rule){arena_printf(page->arena, "mcp-%s", server->name), "mcp",
                                           arena_printf(page->arena, "%s/*", server->name),
                                           ANSWER_ASK, .purpose = "Any call to this server"});
}

/* The usual limit in GiB; on a small machine, half of what there is, so that it can be reached. */
static const char *size_limit(struct arena *arena, enum resource resource, uint64_t usual)
{
    uint64_t capacity = survey_capacity(arena, resource);
    if (!capacity || capacity >= usual << 30)
        return arena_printf(arena, "%" PRIu64 "GiB", usual);
    return arena_printf(arena, "%" PRIu64 "MiB", capacity >> 21);
}

static void put_limits(const struct draft_page *page)
{
    const struct policy_draft *draft = page->draft;
    buffer_printf(page->out, "\nbudget: # for one run\n  tokens: %" PRIu64 "\n", draft->tokens);
    if (worksheet_says(&draft->worksheet, "web"))
        buffer_puts(page->out, "  web_search: true # by the model's provider\n");
    if (draft->usd)
        buffer_printf(page->out,
                      "  usd: %s\n  prices: {} # for a million tokens, as in MODEL: {input: 3, "
                      "output: 15}\n",
                      draft->usd);
    buffer_puts(page->out, draft->hosts.count ? "rate: 100/s # of writes and tool calls\n"
                                                "read_rate: 5000/s # of downloads\n"
                                              : "rate: 100/s # of all actions together\n");
    buffer_printf(page->out, "limits: {time: 4h, memory: %s, processes: 1024, cpu: 4, disk: %s}\n",
                  size_limit(page->arena, RESOURCE_MEMORY, 8),
                  size_limit(page->arena, RESOURCE_DISK, 20));
}

void draft_render(const struct policy_draft *draft, struct buffer *out)
{
    const struct draft_page page = {draft, draft->arena, out};
    buffer_printf(out,
                  "# What the agent may do; all else is denied. After an edit, run `stockade "
                  "trust`.\nversion: 1\ntier: %u # for an agent that %s\n",
                  draft->tier, tiers[draft->tier].fits);
    if (worksheet_says(&draft->worksheet, "untrusted"))
        buffer_puts(out, "isolation: microvm # untrusted code gets a kernel of its own\n");
    buffer_printf(out, "workspace: {mode: staged%s} # changes wait for `stockade apply`\n",
                  draft->keeps_ignored ? ", keep_ignored: true" : "");
    put_record(&page);
    put_worksheet(&page);
    put_filesystem(&page);
    put_environment(&page, "", &draft->environment);
    put_network(&page);
    put_servers(&page);
    put_tools(&page);
    put_limits(&page);
}
