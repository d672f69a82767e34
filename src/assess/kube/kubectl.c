#include "assess/kube/kubectl.h"

#include "lib/file.h"
#include "lib/redact.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/runtime.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>

enum { COMPLAINT_MAX = 400, ERRORS_MAX = 1 << 20, ANSWER_MAX = 1 << 30 };

static bool is_switch(const char *flag)
{
    if (flag[1] != '-') /* -it, or a value joined to its letter */
        return strlen(flag) > 2 || strchr("itq", flag[1]);
    return strchr(flag, '=') ||
           text_among(flag, "--stdin --tty --quiet --insecure-skip-tls-verify --warnings-as-errors "
                            "--disable-compression --match-server-version");
}

/* Takes one flag, and its value if that is the next word. Returns how many words those are. */
static size_t take_flag(struct arena *arena, const char *const *word, struct exec_target *target)
{
    size_t count = is_switch(*word) || !word[1] ? 1 : 2;
    bool is_long = (*word)[1] == '-';
    const char *name = arena_strndup(arena, *word, is_long ? strcspn(*word, "=") : 2);
    const char *joined = *word + strlen(name);
    if (text_among(name, "-c --container"))
        target->container = count == 2 ? word[1] : joined + (*joined == '=');
    else if (!text_among(name,
                         "-i -t -q -f --stdin --tty --quiet --filename --pod-running-timeout"))
        for (size_t i = 0; i < count; i++)
            strings_add(arena, &target->kubectl, word[i]);
    return count;
}

struct strings kubectl_command(struct arena *arena, const struct strings *given,
                               const char *namespace)
{
    struct strings argv = {0};
    strings_add_all(arena, &argv, *given);
    if (!argv.count)
        strings_add(arena, &argv, "kubectl");
    if (namespace) {
        strings_add(arena, &argv, "-n");
        strings_add(arena, &argv, namespace);
    }
    return argv;
}

bool kubectl_parse_exec(struct arena *arena, const struct strings *launcher,
                        struct exec_target *target)
{
    size_t at;
    bool is_exec = false;
    *target = (struct exec_target){0};
    if (runtime_detect(launcher, &at) != RUNTIME_KUBERNETES)
        return false;
    for (size_t i = 0; i <= at; i++)
        strings_add(arena, &target->kubectl, launcher->items[i]);
    for (at++; at < launcher->count && !text_equal(launcher->items[at], "--"); at++) {
        const char *word = launcher->items[at];
        if (*word == '-' && word[1])
            at += take_flag(arena, launcher->items + at, target) - 1;
        else if (is_exec)
            target->pod = target->pod ?: word;
        else if (text_equal(word, "exec"))
            is_exec = true;
        else
            return false;
    }
    return target->pod;
}

/* Its last line, which follows any warnings and retries. */
static const char *complaint(struct arena *arena, const char *errors, const struct strings *argv)
{
    struct strings lines = strings_split(arena, redact_text(arena, errors, argv), "\n");
    const char *last = lines.count ? lines.items[lines.count - 1] : "it gave no reason";
    return arena_strndup(arena, last, strnlen(last, COMPLAINT_MAX));
}

/* A large list of pods is parsed from a file, one pod at a time, and is never in this process's
 * memory. The file starts at the largest size allowed, as one hole, and cannot grow. */
static int answer_file(void)
{
    scoped_fd fd = memfd_create("answer", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, ANSWER_MAX) < 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) < 0)
        return -1;
    return fd_take(&fd);
}

/* Returns a descriptor at the start of what it printed. */
static int kubectl_run(const struct kubectl *kubectl, const char *const *arguments,
                       const char *input, struct error *err)
{
    scoped_arena scratch = {0};
    struct strings argv = {0};
    strings_add_all(&scratch, &argv, kubectl->argv);
    for (const char *const *word = arguments; *word; word++)
        strings_add(&scratch, &argv, *word);
    scoped_fd out = answer_file();
    if (!argv.items || out < 0)
        return fail_errno(err, "cannot prepare to run kubectl");
    scoped_buffer errors = {0};
    const struct spawn spawn = {
        .argv = argv.items, .fds = (int[]){SPAWN_DEV_NULL, out}, .fd_count = 2};
    const struct spawn_io io = {
        .timeout_ms = kubectl->timeout,
        .input = input,
        .input_length = strlen(input),
        .errors = &errors,
        .output_max = ERRORS_MAX,
        .keep_tail = true,
    };
    int status = spawn_run(&spawn, &io, err);
    if (status < 0 && err->code == ENOENT)
        return fail(err, "\"%s\" was not found; install it, or give its full path", argv.items[0]);
    if (status < 0 && err->code == ETIMEDOUT)
        return fail(err, "`kubectl %s` gave no answer in %s; raise --timeout if it is only slow",
                    *arguments, format_duration(&scratch, kubectl->timeout));
    if (status < 0)
        return -1;
    off_t length = lseek(out, 0, SEEK_CUR);
    if (length >= ANSWER_MAX)
        return fail(err, "`kubectl %s` printed more than %s; select fewer pods", *arguments,
                    format_size(&scratch, ANSWER_MAX));
    if (status)
        return fail(err, "`kubectl %s` failed: %s", *arguments,
                    complaint(&scratch, buffer_text(&errors), &argv));
    if (ftruncate(out, length) < 0 || lseek(out, 0, SEEK_SET) < 0)
        return fail_errno(err, "cannot read its answer");
    return fd_take(&out);
}

static void stream_close(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}

#define scoped_stream SCOPED(stream_close) FILE *

static FILE *open_answer(const struct kubectl *kubectl, const char *const *arguments,
                         const char *input, struct error *err)
{
    int fd = kubectl_run(kubectl, arguments, input, err);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
    if (fd >= 0 && !stream) {
        error_set_errno(err, "cannot read what kubectl printed");
        close(fd);
    }
    return stream;
}

static json_t *next_value(FILE *stream)
{
    return json_loadf(stream, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
}

json_t *kubectl_json(const struct kubectl *kubectl, const char *const *arguments, const char *input,
                     struct error *err)
{
    scoped_stream stream = open_answer(kubectl, arguments, input, err);
    json_t *value = stream ? next_value(stream) : NULL;
    if (stream && !value)
        error_set(err, "`kubectl %s` did not print JSON", *arguments);
    return value;
}

/* Passes over white space, and over `wanted` if that comes next. */
static bool comes(FILE *stream, int wanted)
{
    int next;
    while (isspace(next = getc(stream)))
        ;
    if (next != wanted)
        ungetc(next, stream);
    return next == wanted;
}

static bool find_items(FILE *stream)
{
    for (int before = '{'; comes(stream, before); before = ',') {
        json_auto_t *key = next_value(stream);
        if (!json_is_string(key) || !comes(stream, ':'))
            return false;
        if (text_equal(json_string_value(key), "items"))
            return comes(stream, '[');
        json_decref(next_value(stream));
    }
    return false;
}

int kubectl_each(const struct kubectl *kubectl, const char *const *arguments,
                 void (*visit)(void *context, const json_t *item), void *context, struct error *err)
{
    scoped_stream stream = open_answer(kubectl, arguments, "", err);
    if (!stream)
        return -1;
    bool sound = find_items(stream);
    for (bool first = true; sound && !comes(stream, ']'); first = false) {
        json_auto_t *item = first || comes(stream, ',') ? next_value(stream) : NULL;
        sound = json_is_object(item);
        if (sound)
            visit(context, item);
    }
    return sound ? 0 : fail(err, "`kubectl %s` did not print a whole list in JSON", *arguments);
}
