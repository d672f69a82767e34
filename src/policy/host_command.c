#include "policy/host_command.h"

#include "lib/path.h"
#include "lib/search_path.h"
#include "lib/text.h"

#include <elf.h>
#include <fcntl.h>

struct strings policy_writable_places(struct arena *arena, const struct policy *policy)
{
    struct strings places = {0};
    strings_add(arena, &places, policy->root);
    paths_add_resolved(arena, &places, &policy->filesystem.write);
    list_each (server, &policy->mcp)
        paths_add_resolved(arena, &places, &server->filesystem.write);
    return places;
}

static const char *find_program(struct arena *arena, const struct policy *policy,
                                const struct strings *places, const char *name)
{
    if (strchr(name, '/'))
        return path_clean(arena, policy->root, name);
    return path_find_program(arena, name, search_path_safe(arena, places));
}

static const char *rewritable_argument(struct arena *arena, const struct policy *policy,
                                       const struct strings *places, const struct strings *command)
{
    list_each (word, command) {
        struct strings tokens = strings_split(arena, *word, " \t\n;&|<>()'\"`=");
        strings_add(arena, &tokens, *word);
        list_each (token, &tokens) {
            const char *path = text_after(*token, "~/")
                                   ? path_join(arena, user_home(arena), *token + 2)
                                   : path_clean(arena, policy->root, *token);
            /* A bare word is taken for a file of the project only if it looks like one. */
            bool meant = strchr("/~", **token) || text_after(*token, "./") ||
                         (strpbrk(*token, "./") && !path_is_directory(path) && !access(path, F_OK));
            if (meant && path_is_rewritable(arena, places, path))
                return path;
        }
    }
    return NULL;
}

int host_command_check(struct arena *arena, const struct policy *policy, const char *key,
                       const struct strings *command, struct error *err)
{
    if (!command->count)
        return 0;
    struct strings places = policy_writable_places(arena, policy);
    const char *name = *command->items;
    const char *program = find_program(arena, policy, &places, name);
    const char *risky = program;
    if (!program || !path_is_rewritable(arena, &places, program))
        risky = rewritable_argument(arena, policy, &places, command);
    if (risky)
        return fail(err,
                    "%s runs outside the sandbox, yet names %s, which the agent could rewrite; "
                    "keep that outside the workspace and filesystem.write",
                    key, risky);
    if (!program || access(program, X_OK) < 0)
        return fail(err, "%s: %s cannot be run; install it, or give its whole path", key, name);
    return 0;
}

static int check_credentials(struct arena *arena, const struct policy *policy,
                             const struct credentials *credentials, struct error *err)
{
    list_each (each, credentials)
        if (host_command_check(arena, policy, arena_printf(arena, "%s's from.command", each->env),
                               &each->from.command, err) < 0 ||
            host_command_check(arena, policy, arena_printf(arena, "%s's revoke", each->env),
                               &each->revoke, err) < 0)
            return -1;
    return 0;
}

int host_commands_check(struct arena *arena, const struct policy *policy, struct error *err)
{
    list_each (server, &policy->mcp)
        if (check_credentials(arena, policy, &server->credentials, err) < 0)
            return -1;
    if (check_credentials(arena, policy, &policy->credentials, err) < 0)
        return -1;
    return host_command_check(arena, policy, "approval.notify", &policy->approval.notify, err);
}

/* Ours, with each NAME=VALUE of `changes` in place of any variable of that name. */
static struct strings environment_with(struct arena *arena, struct strings changes)
{
    struct strings all = {0};
    for (char **variable = environ; *variable; variable++) {
        bool replaced = false;
        list_each (change, &changes)
            replaced |= strncmp(*variable, *change, strcspn(*change, "=") + 1) == 0;
        if (!replaced)
            strings_add(arena, &all, *variable);
    }
    strings_add_all(arena, &all, changes);
    return all;
}

/* A script with no #! line is a shell script, as it is for execvp(). */
static bool needs_shell(const char *program)
{
    char head[SELFMAG] = {0};
    scoped_fd fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || access(program, X_OK) < 0 || read(fd, head, sizeof head) < 0)
        return false;
    return memcmp(head, "#!", 2) != 0 && memcmp(head, ELFMAG, SELFMAG) != 0;
}

int host_command_prepare(struct arena *arena, const struct policy *policy,
                         const struct strings *command, const struct strings *variables,
                         struct spawn *out, struct error *err)
{
    struct strings places = policy_writable_places(arena, policy);
    const char *program = find_program(arena, policy, &places, *command->items);
    errno = ENOENT;
    if (!program)
        return fail_errno(err, "cannot start %s", *command->items);

    struct strings changes = {0};
    strings_add(arena, &changes, arena_printf(arena, "PATH=%s", search_path_safe(arena, &places)));
    strings_add(arena, &changes, "PWD=/");
    if (variables)
        strings_add_all(arena, &changes, *variables);
    *out = (struct spawn){
        .argv = command->items,
        .program = program,
        .environment = environment_with(arena, changes).items,
        .directory = "/",
        .group = SPAWN_OWN_GROUP,
    };
    if (needs_shell(program)) {
        struct strings argv = {0};
        strings_add(arena, &argv, "/bin/sh");
        strings_add(arena, &argv, program);
        for (size_t i = 1; i < command->count; i++)
            strings_add(arena, &argv, command->items[i]);
        out->argv = argv.items;
        out->program = NULL;
    }
    return 0;
}
