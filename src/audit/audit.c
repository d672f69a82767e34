/* A writer takes the file's lock, catches up with the chain if another has written since, and
 * appends its line in one write. The kernel drops the lock of a writer that is killed. If that left
 * half a line, the next writer removes it: its write never returned, so its action never happened.
 *
 * The lock belongs to the process, so a child may go on using what its parent opened. */
#include "audit/audit.h"

#include "audit/chain.h"
#include "audit/encode.h"
#include "audit/forward.h"
#include "audit/seal_signature.h"
#include "audit/secret_set.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <sys/param.h>

enum { LOCK_TIMEOUT_MS = 10000, YIELDS = 20, RETRY_US = 500 };

struct audit {
    int fd;
    int lock_timeout_ms;
    const char *directory, *run;
    struct redactor redactor;
    struct forwarder forwarder;
    struct audit_mark end; /* as this process last saw it */
    int64_t torn;          /* bytes removed, which the next line reports */
};

static enum log_forward recorded_target(struct arena *arena, const char *directory)
{
    const char *name = file_text(arena, path_join(arena, directory, FORWARD_FILE));
    for (enum log_forward target = 0; name && log_forward_names[target]; target++)
        if (text_equal(name, log_forward_names[target]))
            return target;
    return FORWARD_NONE;
}

struct audit *audit_open(struct arena *arena, const char *directory, const char *run,
                         struct error *err)
{
    const char *path = path_join(arena, directory, LOG_FILE);
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(err, "cannot open the audit log, %s", path);
        return NULL;
    }
    struct audit *audit = arena_alloc(arena, sizeof *audit);
    *audit = (struct audit){.fd = fd,
                            .lock_timeout_ms = LOCK_TIMEOUT_MS,
                            .directory = arena_strdup(arena, directory),
                            .run = arena_strdup(arena, run),
                            .redactor = redactor_from_environment(arena)};
    /* A receiver that has gone since the launch must not keep anyone from stopping the run. */
    (void)forwarder_open(&audit->forwarder, recorded_target(arena, directory), &(struct error){0});
    tzset(); /* gmtime_r() would read the zone's file at its first use */
    return audit;
}

int audit_forward(struct audit *audit, enum log_forward target, struct error *err)
{
    if (target == FORWARD_NONE && audit->forwarder.target == FORWARD_NONE)
        return 0;
    scoped_arena scratch = {0};
    scoped_buffer name = {0};
    const char *path = path_join(&scratch, audit->directory, FORWARD_FILE);
    buffer_printf(&name, "%s\n", log_forward_names[target]);
    if (file_replace(AT_FDCWD, path, 0600, &name, false) < 0)
        return fail_errno(err, "cannot write %s", path);
    fd_close(&audit->forwarder.socket);
    return forwarder_open(&audit->forwarder, target, err);
}

void audit_close(struct audit *audit)
{
    if (!audit)
        return;
    fd_close(&audit->fd);
    fd_close(&audit->forwarder.socket);
    list_each (known, &audit->redactor.known)
        explicit_bzero((char *)*known, strlen(*known));
    audit->redactor.known = (struct strings){0};
}

void audit_set_lock_timeout(struct audit *audit, int milliseconds)
{
    audit->lock_timeout_ms = milliseconds;
}

void audit_hide(struct audit *audit, const char *secret)
{
    redactor_add(&audit->redactor, secret);
}

static struct secret_spans find_in_set(void *set, struct arena *arena, const char *bytes,
                                       size_t length)
{
    return secret_set_find(set, arena, bytes, length);
}

void audit_hide_set(struct audit *audit, struct secret_set *set)
{
    audit->redactor.find_more = find_in_set;
    audit->redactor.context = set;
}

const char *audit_redact(const struct audit *audit, struct arena *arena, const char *bytes,
                         size_t length)
{
    scoped_buffer clean = {0};
    scoped_buffer valid = {0};
    redactor_apply(&audit->redactor, bytes ?: "", length, &clean);
    for (char *nul = clean.data; (nul = memchr(nul, 0, clean.length - (size_t)(nul - clean.data)));)
        *nul = '\xff'; /* it would end the string */
    encode_utf8(&valid, clean.data, clean.length);
    return arena_strndup(arena, valid.data, valid.length);
}

json_t *audit_text(const char *text)
{
    if (!text)
        return json_null();
    scoped_buffer valid = {0};
    encode_utf8(&valid, text, strlen(text));
    return json_stringn_nocheck(valid.data, valid.length);
}

json_t *audit_texts(const struct strings *texts)
{
    json_t *array = json_array();
    list_each (text, texts)
        json_array_append_new(array, audit_text(*text));
    return array;
}

json_t *audit_user(void)
{
    const struct passwd *entry = getpwuid(getuid());
    return entry ? audit_text(entry->pw_name) : json_sprintf("%u", getuid());
}

const struct redactor *audit_redactor(const struct audit *audit)
{
    return &audit->redactor;
}

static int set_lock(const struct audit *audit, short type)
{
    return fcntl(audit->fd, F_SETLK, &(struct flock){.l_type = type});
}

/* Not F_SETLKW, which would wait for ever on a holder that has been stopped. */
static int lock(const struct audit *audit, struct error *err)
{
    int64_t deadline = clock_ms() + audit->lock_timeout_ms;
    for (int tries = 0; set_lock(audit, F_WRLCK) < 0; tries++) {
        if (errno != EAGAIN && errno != EACCES)
            return fail_errno(err, "cannot lock the audit log in %s", audit->directory);
        if (clock_ms() > deadline)
            return fail(err, "cannot write the audit log in %s: a stopped process holds it",
                        audit->directory);
        if (tries < YIELDS)
            sched_yield();
        else
            usleep(RETRY_US);
    }
    return 0;
}

/* The size up to and with the last newline, or -1. */
static off_t whole_lines(int fd, off_t size)
{
    char block[4096];
    while (size > 0) {
        size_t length = (size_t)MIN(size, (off_t)sizeof block);
        size -= (off_t)length;
        if (pread(fd, block, length, size) != (ssize_t)length)
            return -1;
        const char *newline = memrchr(block, '\n', length);
        if (newline)
            return size + (newline - block) + 1;
    }
    return size;
}

static bool read_end(struct audit *audit, off_t size)
{
    char link[LINK_LENGTH_MAX];
    size_t length = (size_t)MIN(size, (off_t)sizeof link);
    struct audit_mark end = {.bytes = size};
    if (size && (pread(audit->fd, link, length, size - (off_t)length) != (ssize_t)length ||
                 !chain_read_link(link, length, &end)))
        return false;
    audit->end = end;
    return true;
}

static int catch_up(struct audit *audit, struct error *err)
{
    off_t size = lseek(audit->fd, 0, SEEK_END);
    if (size >= 0 && size < audit->end.bytes)
        return fail(err, "the audit log in %s has been cut short", audit->directory);
    if (size == audit->end.bytes || (size > 0 && read_end(audit, size)))
        return 0;
    off_t whole = whole_lines(audit->fd, size);
    if (whole >= 0 && !read_end(audit, whole))
        return fail(err, "the last line of the audit log in %s is damaged", audit->directory);
    if (whole < 0 || ftruncate(audit->fd, whole) < 0)
        return fail_errno(err, "cannot repair the audit log in %s", audit->directory);
    audit->torn += size - whole;
    return 0;
}

static void add_time(struct buffer *line)
{
    struct timespec now;
    struct tm parts;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    buffer_printf(line, "{\"version\":%d,\"time\":\"%s.%03ldZ\"", LOG_VERSION, date,
                  now.tv_nsec / 1000000);
}

static void add_body(const struct audit *audit, const char *event, json_t *fields,
                     struct buffer *body)
{
    const char *key;
    json_t *value;
    buffer_puts(body, ",\"run\":");
    encode_string(body, audit->run, strlen(audit->run));
    buffer_puts(body, ",\"event\":");
    encode_string(body, event, strlen(event));
    json_object_foreach (fields, key, value) {
        if (!text_among(key, "version time run event torn line hash"))
            encode_field(body, &audit->redactor, key, value);
    }
}

static int append(struct audit *audit, const char *event, const struct buffer *body,
                  struct error *err)
{
    scoped_buffer line = {0};
    struct audit_mark end = audit->end;
    add_time(&line);
    buffer_add(&line, body->data, body->length);
    if (audit->torn)
        buffer_printf(&line, ",\"torn\":%" PRId64, audit->torn);
    chain_extend(&end, &line);
    if (write_all(audit->fd, line.data, line.length) < 0)
        return fail_errno(err, "cannot write the audit log in %s", audit->directory);
    audit->end = end;
    audit->torn = 0;
    forwarder_send(&audit->forwarder, audit->run, event, end.lines, &line);
    return 0;
}

int64_t audit_write(struct audit *audit, const char *event, json_t *fields, struct error *err)
{
    if (!json_is_object(fields)) {
        json_decref(fields);
        return fail(err, "cannot encode the %s event for the audit log", event);
    }
    scoped_buffer body = {0};
    add_body(audit, event, fields, &body);
    json_decref(fields);
    if (lock(audit, err) < 0)
        return -1;
    bool written = catch_up(audit, err) == 0 && append(audit, event, &body, err) == 0;
    set_lock(audit, F_UNLCK);
    return written ? audit->end.lines : -1;
}

void audit_seal_text(const struct audit_mark *mark, struct buffer *seal)
{
    buffer_printf(seal,
                  "{\"version\":%d,\"lines\":%" PRId64 ",\"bytes\":%" PRId64 ",\"hash\":\"%s\"}\n",
                  LOG_VERSION, mark->lines, mark->bytes, mark->hash);
}

static int save_seal(const struct audit *audit, struct error *err)
{
    scoped_arena scratch = {0};
    scoped_buffer seal = {0};
    audit_seal_text(&audit->end, &seal);
    const char *path = path_join(&scratch, audit->directory, SEAL_FILE);
    if (file_replace(AT_FDCWD, path, 0600, &seal, false) < 0)
        return fail_errno(err, "cannot write %s", path);
    return 0;
}

int audit_seal(struct audit *audit, struct audit_mark *mark, struct error *err)
{
    if (lock(audit, err) < 0)
        return -1;
    int result = catch_up(audit, err);
    if (result == 0)
        result = save_seal(audit, err);
    set_lock(audit, F_UNLCK);
    *mark = audit->end;
    return result;
}

static bool ends_at_seal(struct audit *audit)
{
    scoped_arena scratch = {0};
    scoped_buffer expected = {0};
    scoped_buffer seal = {0};
    off_t size = lseek(audit->fd, 0, SEEK_END);
    if (size <= 0 || !read_end(audit, size) ||
        file_read(AT_FDCWD, path_join(&scratch, audit->directory, SEAL_FILE), 4096, &seal) < 0)
        return false;
    audit_seal_text(&audit->end, &expected);
    return text_equal(buffer_text(&seal), expected.data);
}

int audit_write_after(struct audit *audit, const char *event, json_t *fields, struct error *err)
{
    bool sealed = ends_at_seal(audit);
    const struct audit_mark before = audit->end;
    struct audit_mark after;
    if (audit_write(audit, event, fields, err) < 0)
        return -1;
    if (!sealed)
        return 0;
    if (audit_seal(audit, &after, err) < 0)
        return -1;
    return seal_sign_again(audit->directory, &before, &after, err);
}
