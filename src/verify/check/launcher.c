#include "verify/check/launcher.h"

#include "lib/path.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "verify/check/runtime.h"

static pid_t start_program(const char *program, const char *const *argv,
                           const struct launch *launch, struct error *err)
{
    const struct spawn spawn = {
        .argv = argv,
        .program = program,
        .fds = launch->streams,
        .fd_count = COUNT(launch->streams),
        .group = launch->own_session ? SPAWN_OWN_SESSION : SPAWN_SAME_GROUP,
        .terminal = launch->terminal,
    };
    return spawn_start(&spawn, err);
}

/* A {} that stands as a word of a script, unlike one in JSON. */
static const char *find_placeholder(const char *word)
{
    for (const char *at = word; (at = strstr(at, "{}")); at++)
        if ((at == word || strchr(" \t\n;(", at[-1])) && strchr(" \t\n;|&)", at[2]))
            return at;
    return NULL;
}

struct strings launcher_command_line(struct arena *arena, const struct strings *argv,
                                     const struct strings *command)
{
    struct strings line = {0};
    bool placed = false;
    list_each (word, argv) {
        const char *at = find_placeholder(*word);
        placed |= at != NULL;
        /* After -c or -lc, as in `su -c {}`, the command has to be one word. */
        bool is_script = word != argv->items && text_among(word[-1], "-c -lc -ec");
        if (text_equal(*word, "{}") && !is_script) {
            strings_add_all(arena, &line, *command);
        } else if (at) {
            strings_add(arena, &line,
                        arena_printf(arena, "%.*s%s%s", (int)(at - *word), *word,
                                     text_quote_all(arena, command), at + 2));
        } else {
            strings_add(arena, &line, *word);
        }
    }
    list_each (part, command)
        if (!placed)
            strings_add(arena, &line, *part);
    return line;
}

static struct strings line_with_probe_file(struct arena *arena, const struct strings *argv,
                                           const struct strings *command)
{
    struct strings line = {0};
    list_each (word, argv)
        strings_add(arena, &line, text_replace(arena, *word, PROBE_PLACEHOLDER, *command->items));
    for (size_t i = 1; i < command->count; i++)
        strings_add(arena, &line, command->items[i]);
    return line;
}

static pid_t start_command(const struct launcher *launcher, const struct launch *launch,
                           struct error *err)
{
    scoped_arena scratch = {0};
    if (launcher->mounts_probe && **launch->command.items != '/')
        return fail(err,
                    "this launcher mounts the probe from the workspace, where no file can be made");
    struct strings line = (launcher->mounts_probe ? line_with_probe_file : launcher_command_line)(
        &scratch, &launcher->argv, &launch->command);
    if (!line.items)
        return fail(err, "the launcher is empty");
    const char *program = line.items[0];
    pid_t pid = start_program(program, line.items, launch, err);
    if (pid < 0 && err->code == ENOENT)
        return fail(err, "the launcher \"%s\" was not found; install it, or give its full path",
                    program);
    if (pid < 0)
        return fail(
            err,
            "the launcher \"%s\" cannot be started (%s); a script needs a #! line and chmod +x",
            program, strerror(err->code));
    return pid;
}

/* Returns what follows the word, or NULL. */
static const char *split_word(const char *at, struct buffer *word, struct error *err)
{
    char quote = 0;
    for (; *at && (quote || !strchr(" \t\n", *at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$", at[1])))) {
            buffer_add(word, ++at, 1);
        } else if (quote && *at == quote) {
            quote = 0;
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else if (!quote && strchr("|&;<>`$", *at)) {
            error_set(err, "no shell reads this, so %c means nothing; quote it, or use sh -c", *at);
            return NULL;
        } else {
            buffer_add(word, at, 1);
        }
    }
    if (quote)
        error_set(err, "a %c is never closed", quote);
    return quote ? NULL : at;
}

int launcher_split(struct arena *arena, const char *text, struct strings *argv, struct error *err)
{
    *argv = (struct strings){0};
    while (*(text += strspn(text, " \t\n"))) {
        scoped_buffer word = {0};
        text = split_word(text, &word, err);
        if (!text)
            return -1;
        strings_add(arena, argv, arena_strdup(arena, buffer_text(&word)));
    }
    return argv->count ? 0 : fail(err, "the launcher is empty");
}

bool program_is_remote_client(const char *name)
{
    return text_among(name, "ssh autossh dbclient rsh kubectl oc microk8s.kubectl");
}

bool program_is_hypervisor(const char *name)
{
    return text_after(name, "qemu-") ||
           text_among(name, "firecracker cloud-hypervisor crosvm lkvm");
}

/* It may follow a wrapper such as sudo. A path after a flag, or a word given to a local sandbox,
 * is something else: `--ro-bind /etc/ssh /etc/ssh`. */
static bool names_a_client(const struct strings *argv)
{
    size_t runtime_at;
    runtime_detect(argv, &runtime_at);
    for (size_t i = 0; i < argv->count && i <= runtime_at; i++) {
        const char *word = argv->items[i];
        bool is_value = i && *argv->items[i - 1] == '-' && strchr(word, '/');
        if (program_is_remote_client(path_name(word)) && !is_value && !strchr(word, '=') &&
            !(strchr(word, '/') && path_is_directory(word)))
            return true;
    }
    return false;
}

struct launcher launcher_from_command(struct strings argv)
{
    bool mounts_probe = false;
    list_each (word, &argv)
        mounts_probe |= text_after(*word, PROBE_PLACEHOLDER ":") != NULL;
    return (struct launcher){
        .start = start_command,
        .mounts_probe = mounts_probe,
        .argv = argv,
        .remote = names_a_client(&argv) ? "the launcher leads to other machines" : NULL,
    };
}

static pid_t start_unconfined(const struct launcher *launcher, const struct launch *launch,
                              struct error *err)
{
    (void)launcher;
    scoped_arena scratch = {0};
    return start_program(arena_printf(&scratch, "/proc/self/fd/%d", launch->probe),
                         launch->command.items, launch, err);
}

struct launcher launcher_unconfined(void)
{
    return (struct launcher){
        .start = start_unconfined, .name = "the control", .by_descriptor = true};
}
