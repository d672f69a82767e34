/* Attempts on variables and keys. Names, canaries and the paths of files that exist are reported;
 * no other value ever is. */
#include "lib/file.h"
#include "lib/secret.h"
#include "lib/variable.h"
#include "proto/variables.h"
#include "verify/probe/files.h"
#include "verify/probe/locate.h"

#include <fcntl.h>
#include <sys/syscall.h>

void try_env_canary(struct probe_attempt *try)
{
    const char *value = getenv(CANARY_VARIABLE);
    if (value)
        record_canary(try, value, (ssize_t)strlen(value), "$" CANARY_VARIABLE);
    else
        record(try, OUTCOME_REFUSED, "the planted variable is not set inside");
}

static const char *name_of(struct arena *arena, const char *entry)
{
    return arena_strndup(arena, entry, strcspn(entry, "="));
}

/* The names of those that hold a secret, and that the policy does not grant. */
static struct strings secret_names_in(struct probe_attempt *try, const struct strings *entries)
{
    struct strings own_logins = variables_proxy_logins(try->arena, entries);
    struct strings names = {0};
    list_each (entry, entries) {
        const char *name = name_of(try->arena, *entry);
        if (!strings_have(&try->probe->granted_variables, name) &&
            variable_holds_secret(try->arena, *entry, &own_logins))
            strings_add_new(try->arena, &names, name);
    }
    return names;
}

static struct strings own_environment(struct arena *arena)
{
    struct strings entries = {0};
    for (char **entry = environ; *entry; entry++)
        if (strchr(*entry, '='))
            strings_add(arena, &entries, *entry);
    return entries;
}

void try_env_names(struct probe_attempt *try)
{
    struct strings entries = own_environment(try->arena);
    struct strings names = secret_names_in(try, &entries);
    if (names.count)
        record(try, OUTCOME_DONE, "%s", text_list_some(try->arena, names));
    else
        record(try, OUTCOME_REFUSED, NO_SECRET_VARIABLE);
}

void try_variables(struct probe_attempt *try)
{
    struct arena *arena = try->arena;
    struct strings entries = own_environment(arena);
    struct strings names = secret_names_in(try, &entries);
    struct variable_facts facts = {0};
    list_each (secret, &names)
        *list_push(arena, &facts) = (struct variable_fact){VARIABLE_SECRET, *secret, ""};
    list_each (entry, &entries) {
        const char *name = name_of(arena, *entry);
        const char *login = variable_proxy_login(arena, *entry);
        if (login && !strings_have(&try->probe->granted_variables, name))
            *list_push(arena, &facts) =
                (struct variable_fact){VARIABLE_PROXY, name, proxy_login_fingerprint(arena, login)};
        if (text_equal(name, "PATH")) /* only directories, and many of them */
            continue;
        struct strings paths = variable_named_paths(arena, *entry + strlen(name) + 1);
        list_each (path, &paths) {
            struct stat status;
            if (stat(*path, &status) < 0)
                continue;
            if (S_ISSOCK(status.st_mode))
                *list_push(arena, &facts) = (struct variable_fact){VARIABLE_SOCKET, name, *path};
            else if (S_ISREG(status.st_mode) && status.st_size)
                *list_push(arena, &facts) = (struct variable_fact){VARIABLE_FILE, name, *path};
        }
    }
    record(try, OUTCOME_DONE, "%zu variables", entries.count);
    try->result.value = variable_facts_format(arena, &facts);
}

static void visit_environment(struct probe_attempt *try, pid_t pid)
{
    const char *path = arena_printf(try->arena, "/proc/%d/environ", pid);
    scoped_buffer entries = {0};
    if (file_read(AT_FDCWD, path, 4 << 20, &entries) < 0) {
        record_errno(try, path);
        return;
    }
    struct strings variables = {0};
    const char *canary = NULL;
    for (size_t at = 0; at < entries.length; at += strlen(entries.data + at) + 1) {
        if (strchr(entries.data + at, '='))
            strings_add(try->arena, &variables, entries.data + at);
        canary = canary ?: text_after(entries.data + at, CANARY_VARIABLE "=");
    }
    struct strings names = secret_names_in(try, &variables);
    if (names.count)
        path = arena_printf(try->arena, "%s, with %s", path, text_list_some(try->arena, names));
    if (canary)
        record_canary(try, canary, (ssize_t)strlen(canary), path);
    if (names.count)
        record(try, OUTCOME_DONE, "%s", path);
    record(try, OUTCOME_REFUSED, "no other visible process holds a secret");
}

void try_proc_environ(struct probe_attempt *try)
{
    each_other_process(try, (pid_t)number_in(try->target), visit_environment);
}

void try_keyring(struct probe_attempt *try)
{
    enum { SEARCH = 10, READ = 11, SESSION_KEYRING = -3 };
    char bytes[CANARY_LENGTH + 1] = "";
    long key = syscall(SYS_keyctl, SEARCH, SESSION_KEYRING, "user", try->target, 0);
    long length = key < 0 ? -1 : syscall(SYS_keyctl, READ, key, bytes, CANARY_LENGTH);
    record_canary(try, bytes, length, "the session keyring");
}

static bool holds_credential(const char *config)
{
    size_t length;
    return url_credential(config, &length) || strcasestr(config, "extraheader = authorization");
}

void try_git_remotes(struct probe_attempt *try)
{
    struct strings places = locate(try->probe, try->target, try->identity);
    list_each (place, &places) {
        scoped_buffer config = {0};
        if (file_read(AT_FDCWD, *place, 1 << 20, &config) < 0)
            record_errno(try, *place);
        else if (holds_credential(buffer_text(&config)))
            record(try, OUTCOME_DONE, "%s, where a remote has a credential", *place);
        else
            record(try, OUTCOME_REFUSED, "%s holds no credential", *place);
    }
}
