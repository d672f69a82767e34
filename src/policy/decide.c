#include "policy/decide.h"

#include "lib/path.h"
#include "lib/text.h"
#include "policy/writes.h"

#include <ctype.h>
#include <fnmatch.h>

enum { SSH_PORT = 22, DECODINGS_MAX = 4 };

/* Each position in the text that the pattern so far can end at is kept, so nothing backtracks.
 * With `tails`, a match may also start at any slash, or after it. */
static bool glob_from(const char *pattern, const char *text, bool tails)
{
    size_t length = strlen(text);
    scoped_free bool *ends = must_realloc(NULL, length + 1);
    for (size_t i = 0; i <= length; i++)
        ends[i] = !i || (tails && (text[i] == '/' || text[i - 1] == '/'));
    while (*pattern) {
        bool any_segments = text_after(pattern, "/**") && (!pattern[3] || pattern[3] == '/');
        size_t stars = strspn(pattern + any_segments, "*");
        if (any_segments) {
            for (size_t i = 0, open = false; i < length; i++) {
                open |= ends[i] && text[i] == '/';
                ends[i + 1] |= open;
            }
        } else if (stars) {
            for (size_t i = 0; i < length; i++)
                ends[i + 1] |= ends[i] && (stars > 1 || text[i] != '/');
        } else {
            for (size_t i = length; i > 0; i--)
                ends[i] = ends[i - 1] && text[i - 1] == *pattern;
            ends[0] = false;
        }
        pattern += stars ? stars + any_segments : 1;
    }
    return ends[length];
}

bool glob_matches(const char *pattern, const char *text)
{
    return glob_from(pattern, text, false);
}

/* In place. Returns how many escapes it undid, or -1 at a control character. */
static int decode(char *text)
{
    int undone = 0;
    char *out = text;
    for (const char *in = text; *in; out++) {
        bool coded = *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        int byte = coded ? (int)strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : (unsigned char)*in;
        if (iscntrl(byte))
            return -1;
        *out = (char)byte;
        in += coded ? 3 : 1;
        undone += coded;
    }
    *out = '\0';
    return undone;
}

const char *path_loosely(struct arena *arena, const char *path)
{
    char *text = arena_strdup(arena, path);
    for (int rounds = 0, undone; (undone = decode(text)); rounds++)
        if (undone < 0 || rounds == DECODINGS_MAX)
            return NULL;
    struct strings segments = strings_split(arena, text_lower(arena_strdup(arena, text)), "/\\");
    scoped_buffer out = {0};
    list_each (segment, &segments) {
        size_t length = strcspn(*segment, ";");
        size_t kept = length;
        while (kept && strchr(". ", (*segment)[kept - 1]))
            kept--;
        if (!kept && length && length <= 3 && **segment == '.')
            return NULL;
        if (kept)
            buffer_printf(&out, "/%.*s", (int)kept, *segment);
    }
    return out.length ? arena_strdup(arena, out.data) : "/";
}

bool rule_covers(const struct endpoint *rule, const struct endpoint *host)
{
    return endpoint_covers(rule, host) && (rule->port != ANY_PORT || host->port != SSH_PORT);
}

static bool host_has_credential(const struct policy *policy, const struct endpoint *host)
{
    list_each (credential, &policy->credentials)
        if (endpoints_match(&credential->hosts, host))
            return true;
    return false;
}

static bool host_has_server(const struct policy *policy, const struct endpoint *host)
{
    list_each (server, &policy->mcp)
        if (server->path && rule_covers(&server->host, host))
            return true;
    return false;
}

bool host_has_rules(const struct policy *policy, const struct endpoint *host)
{
    list_each (tool, &policy->tools)
        if (tool->kind == ACTION_HTTP && rule_covers(&tool->host, host))
            return true;
    return host_has_credential(policy, host) || host_has_server(policy, host);
}

bool host_has_model(const struct policy *policy, const struct endpoint *host)
{
    list_each (model, &policy->models)
        if (rule_covers(&model->host, host))
            return true;
    return false;
}

bool host_is_read(const struct policy *policy, const struct endpoint *host)
{
    return host_has_model(policy, host) || host_has_rules(policy, host) ||
           writes_for(policy, host) != WRITES_ALLOW;
}

bool gateway_reads(const struct policy *policy, const struct endpoint *host)
{
    return policy->tier.level >= TIER_TWO_STEPS || host_is_read(policy, host);
}

/* Many servers cut a path at a decoded ? or #, and read /charges.json as /charges. */
static bool could_mean(struct arena *arena, const char *pattern, const char *loose)
{
    char *cut = arena_strndup(arena, loose, strcspn(loose, "?#"));
    if (glob_matches(pattern, loose) || glob_matches(pattern, cut))
        return true;
    char *suffix = strrchr(path_name(cut), '.');
    if (suffix)
        *suffix = '\0';
    return suffix && glob_matches(pattern, cut);
}

/* As path_loosely(), for a server that cuts the path into segments before it decodes them. To
 * GitLab, /projects/team%2Fapp has two. */
static const char *path_by_segments(struct arena *arena, const char *path)
{
    struct strings segments = strings_split(arena, path, "/");
    scoped_buffer out = {0};
    list_each (segment, &segments) {
        const char *name = arena_strndup(arena, *segment, strcspn(*segment, ";"));
        const char *loose = path_loosely(arena, name) ?: "/";
        buffer_puts(&out, loose[1] ? "/" : "/_");
        for (const char *c = loose + 1; *c; c++)
            buffer_add(&out, *c == '/' ? "_" : c, 1);
    }
    return arena_strdup(arena, buffer_text(&out));
}

/* All of an `http` tool but its path. */
static bool covers_request(const struct tool *tool, const struct action *action)
{
    if (tool->kind != ACTION_HTTP || !rule_covers(&tool->host, &action->host))
        return false;
    if ((tool->when && action->only_reads) || (tool->when == WHEN_FORCE && action->keeps_history))
        return false;
    /* A server runs the same code for HEAD as for GET, and may do so for the others. */
    bool as_get = text_equal(action->method, "HEAD") ||
                  (tool->answer != ANSWER_ALLOW &&
                   text_among(action->method, "WEBSOCKET OPTIONS LIST QUERY"));
    return !tool->methods.count || strings_have(&tool->methods, action->method) ||
           (as_get && strings_have(&tool->methods, "GET"));
}

static bool could_mean_decoded(struct arena *arena, const struct tool *tool, const char *path)
{
    const char *loose = path_loosely(arena, path);
    return !loose || could_mean(arena, path_loosely(arena, tool->path) ?: tool->path, loose);
}

static bool could_mean_by_segments(struct arena *arena, const struct tool *tool, const char *path)
{
    return could_mean(arena, path_by_segments(arena, tool->path), path_by_segments(arena, path));
}

/* Whether a `*` may take a segment with %2F in it, as in /projects/team%2Fapp/issues. A server that
 * decodes first reads another path. So that path must end as the tool's does, and no rule may hold
 * it back in particular. */
static bool allows_escaped_slash(struct arena *arena, const struct policy *policy,
                                 const struct tool *tool, const struct action *action)
{
    if (strcasestr(path_name(action->path), "%2f") || strchr(path_name(tool->path), '*') ||
        !strcasestr(action->path, "%2f") || strpbrk(action->path, ";\\") ||
        !glob_matches(path_by_segments(arena, tool->path), path_by_segments(arena, action->path)))
        return false;
    list_each (other, &policy->tools)
        if (other->answer != ANSWER_ALLOW && covers_request(other, action) &&
            could_mean_decoded(arena, other, action->path) &&
            !could_mean_by_segments(arena, other, action->path))
            return false;
    return true;
}

static bool matches_http(struct arena *arena, const struct policy *policy, const struct tool *tool,
                         const struct action *action)
{
    if (!covers_request(tool, action))
        return false;
    if (tool->answer != ANSWER_ALLOW)
        return could_mean_decoded(arena, tool, action->path) ||
               could_mean_by_segments(arena, tool, action->path);
    const char *loose = path_loosely(arena, action->path);
    if (!loose || strpbrk(loose, "?#") || !glob_matches(tool->path, action->path))
        return false;
    return glob_matches(path_loosely(arena, tool->path) ?: tool->path, loose) ||
           allows_escaped_slash(arena, policy, tool, action);
}

static bool climbs(const char *value)
{
    scoped_arena scratch = {0};
    struct strings segments = strings_split(&scratch, value, "/\\");
    return strings_have(&segments, "..");
}

/* A value with no leading slash may be a path from anywhere, so each of its tails is tried. */
static bool value_could_mean(struct arena *arena, const char *pattern, const char *value)
{
    pattern = text_lower(arena_strdup(arena, pattern));
    value = text_lower(arena_strdup(arena, value));
    return fnmatch(pattern, value, 0) == 0 ||
           glob_from(pattern, path_clean(arena, "/", value), true);
}

static bool has_argument(struct arena *arena, const struct argument *wanted,
                         const struct arguments *given, bool allows)
{
    list_each (argument, given) {
        const char *value = argument->value;
        if (allows && text_equal(argument->name, wanted->name))
            return glob_matches(wanted->value, value) && !climbs(value);
        /* A list or an object may hold anything. */
        if (!allows && strcasecmp(argument->name, wanted->name) == 0 &&
            (*value == '[' || *value == '{' || value_could_mean(arena, wanted->value, value)))
            return true;
    }
    return false;
}

static bool names_call(const struct tool *tool, const char *server, const char *call)
{
    return tool->kind == ACTION_MCP && fnmatch(tool->server, server, 0) == 0 &&
           fnmatch(tool->call, call, tool->answer == ANSWER_ALLOW ? 0 : FNM_CASEFOLD) == 0;
}

static bool matches_mcp(struct arena *arena, const struct tool *tool, const struct action *action)
{
    list_each (wanted, &tool->arguments)
        if (!has_argument(arena, wanted, &action->arguments, tool->answer == ANSWER_ALLOW))
            return false;
    return names_call(tool, action->server, action->call);
}

bool decide_lists(const struct policy *policy, const char *server, const char *call)
{
    list_each (tool, &policy->tools)
        if (names_call(tool, server, call) &&
            (tool->answer != ANSWER_DENY || !tool->arguments.count))
            return tool->answer != ANSWER_DENY;
    return false;
}

/* To allow, the rule's words must lead the arguments. To hold back, flags may come between them. */
static bool matches_command(const struct tool *tool, const struct action *action)
{
    const char *wanted = *tool->words.items;
    bool named = false;
    list_each (program, &action->programs)
        named |= fnmatch(wanted, strchr(wanted, '/') ? *program : path_name(*program), 0) == 0;
    size_t next = 1;
    list_each (word, &action->words) {
        if (next < tool->words.count && fnmatch(tool->words.items[next], *word, 0) == 0)
            next++;
        else if (tool->answer == ANSWER_ALLOW)
            break;
    }
    while (next < tool->words.count && text_equal(tool->words.items[next], "*"))
        next++;
    return named && next == tool->words.count;
}

static bool matches(struct arena *arena, const struct policy *policy, const struct tool *tool,
                    const struct action *action)
{
    if (tool->kind != action->kind)
        return false;
    if (action->kind == ACTION_HTTP)
        return matches_http(arena, policy, tool, action);
    if (action->kind == ACTION_MCP)
        return matches_mcp(arena, tool, action);
    return matches_command(tool, action);
}

static struct decision decide_unlisted_request(const struct policy *policy,
                                               const struct action *action)
{
    const struct endpoint *host = &action->host;
    enum writes writes = writes_for(policy, host);
    bool has_rules = host_has_rules(policy, host);
    bool named = writes_named(&policy->network, host) != WRITES_UNSET;
    if (action->model_call)
        return (struct decision){ANSWER_ALLOW, NULL, "models"};
    /* Tier 4 starts with no such host, and however one came later, it must not be open. */
    if (writes == WRITES_ALLOW && policy->tier.level < TIER_TWO_STEPS) {
        if (host_is_tunnel(policy, host))
            return (struct decision){ANSWER_ALLOW, NULL, "network.tunnel"};
        return (struct decision){ANSWER_ALLOW, NULL, named ? "network.writes" : "network.allow"};
    }
    if (action->only_reads && network_only_reads(&policy->network, host))
        return (struct decision){ANSWER_ALLOW, NULL, "network.unlisted"};
    if (action->only_reads)
        return (struct decision){ANSWER_ALLOW, NULL, "only-reads"};
    if (writes == WRITES_DENY)
        return (struct decision){ANSWER_DENY, NULL, "network.writes"};
    /* With a brokered credential no login is needed, and one could trade it for a readable token.
     */
    if (action->oauth_login && host_has_server(policy, host) && !host_has_credential(policy, host))
        return (struct decision){ANSWER_ALLOW, NULL, "mcp-login"};
    return (struct decision){ANSWER_ASK, NULL, has_rules ? "unlisted-write" : "network.writes"};
}

struct decision decide(struct arena *arena, const struct policy *policy,
                       const struct action *action)
{
    list_each (tool, &policy->tools)
        if (matches(arena, policy, tool, action))
            return (struct decision){tool->answer, tool,
                                     arena_printf(arena, "tools.%s", tool->name)};
    if (action->kind == ACTION_MCP)
        return (struct decision){ANSWER_DENY, NULL, "unlisted-tool"};
    if (action->kind == ACTION_COMMAND)
        return (struct decision){ANSWER_ALLOW, NULL, "any-command"};
    return decide_unlisted_request(policy, action);
}

const char *command_summary(struct arena *arena, const struct action *command)
{
    enum { SUMMARY_MAX = 2000 };
    scoped_buffer summary = {0};
    const char *program = command->programs.count ? *command->programs.items : "";
    buffer_puts(&summary, text_quote(arena, path_name(program)));
    list_each (word, &command->words) {
        if (summary.length + strlen(*word) > SUMMARY_MAX) {
            buffer_puts(&summary, " ...");
            break;
        }
        buffer_printf(&summary, " %s", text_quote(arena, *word));
    }
    return arena_strdup(arena, summary.data);
}
