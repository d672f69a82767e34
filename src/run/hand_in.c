/* The copy goes into the sandbox's private root, a tmpfs that ends with the run, by way of process
 * 1's /proc/PID/root. The agent can write there too, so the walk follows no link and crosses no
 * mount. It therefore never reaches the workspace, kept state or anything of the host's. Where the
 * user's own path would need that, the file gets another. It has no name until it is logged. */
#include "run/hand_in.h"

#include "audit/audit.h"
#include "lib/digest.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/tier.h"
#include "run/run_log.h"
#include "run/terms.h"
#include "scan/launch.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { LINKS_MAX = 40 };

struct hand_in {
    struct arena *arena;
    const struct record *record;
    struct run_terms terms;
    const char *given, *real; /* absolute: as the user wrote it, and with links followed */
    unsigned links;
};

static int open_resolving(int directory, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {.flags = (uint64_t)flags | O_CLOEXEC, .resolve = resolve};
    return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
}

/* The user's file */

/* Each link is read once, so none can be changed between a look and its use. NULL on failure. */
static const char *follow_own_links(struct hand_in *job, const char *path, struct error *err)
{
    const char *real = "/";
    const struct strings names = strings_split(job->arena, path, "/");
    list_each (name, &names) {
        const char *next = path_clean(job->arena, real, *name);
        const char *target = job->links < LINKS_MAX ? path_link(job->arena, AT_FDCWD, next) : NULL;
        if (target && (path_within(next, job->record->root) ||
                       path_within_any(next, &job->record->writable))) {
            error_set(err, "%s is a link that an agent could have made; name the file itself",
                      next);
            return NULL;
        }
        job->links += target != NULL;
        if (target)
            next = follow_own_links(
                job, *target == '/' ? target : path_join(job->arena, real, target), err);
        if (!next)
            return NULL;
        real = next;
    }
    return real;
}

static int check_grantable(const struct hand_in *job, const struct org *org, struct error *err)
{
    struct arena *arena = job->arena;
    const char *refusal =
        org ? org_refuses_kind(arena, org, GRANT_READ) ?: org_refuses_path(arena, org, job->real)
            : NULL;
    return refusal ? fail(err, "%s", refusal) : org_admit_allow(org, err);
}

static int check_not_secret(const struct hand_in *job, struct error *err)
{
    struct arena *arena = job->arena;
    const struct hidden *hidden = &job->record->rules.hidden;
    enum hidden_reason reason = hidden->root ? hidden_reason(hidden, job->real, S_IFREG) : 0;
    if (reason == HIDDEN_DOTENV)
        return fail(err, "a .env file is hidden from the sandbox; copy the lines that the agent "
                         "needs to a file outside the project, and hand that in");
    if (reason)
        return fail(
            err, "it is hidden from the sandbox, by filesystem.hide or as a credential's source");
    if (path_within(job->real, path_resolve(arena, state_directory(arena))))
        return fail(err, "Stockade's own state is never shared with a sandbox");
    if (tier_exposed_secret(arena, &(struct policy){.root = job->record->root}, job->real))
        return fail(err, "it is a store of secrets; list what the agent needs under `credentials`");
    return 0;
}

static int pass_scan(const struct hand_in *job, struct error *err)
{
    struct scan_request request = {0};
    if (!job->terms.scan)
        return 0;
    json_auto_t *packed = json_loads(job->terms.scan, 0, NULL);
    json_auto_t *report = NULL;
    if (scan_request_unpack(job->arena, packed, &request, err) < 0)
        return -1;
    strings_add(job->arena, &request.paths, job->real);
    int status = scan_launch(job->arena, &request, NULL, &report, err);
    if (status <= SCAN_CLEAN)
        return status;
    return fail(err, "the policy has scan.before_run, and the scan %s; see `stockade scan %s`",
                status == SCAN_FOUND ? "has findings" : "could not read it",
                text_quote(job->arena, job->real));
}

static int read_source(const struct hand_in *job, struct buffer *content, struct error *err)
{
    struct stat status;
    /* O_PATH first, since merely to open a device can have an effect. */
    scoped_fd place = open_resolving(AT_FDCWD, job->real, O_PATH, RESOLVE_NO_SYMLINKS);
    if (place < 0 || fstat(place, &status) < 0)
        return fail_errno(err, "cannot open it");
    if (!S_ISREG(status.st_mode) || path_within(job->real, "/proc"))
        return fail(err, "it is not an ordinary file; list a directory under filesystem.read");
    if (file_read(AT_FDCWD, arena_printf(job->arena, "/proc/self/fd/%d", place), HAND_IN_MAX,
                  content) == 0)
        return 0;
    if (errno != EFBIG)
        return fail_errno(err, "cannot read it");
    return fail(err, "it is larger than %s; hand in a part, or list it under filesystem.read",
                format_size(job->arena, HAND_IN_MAX));
}

/* Text loses what the log would. An image or an archive would only be broken by that. */
static size_t redact_if_text(struct arena *arena, struct buffer *content)
{
    const char *bytes = buffer_text(content);
    if (memchr(bytes, '\0', content->length) || text_after(bytes, "%PDF-"))
        return 0;
    const struct redactor redactor = redactor_from_environment(arena);
    const struct secret_spans spans = redactor_find(&redactor, arena, bytes, content->length);
    struct buffer redacted = {0};
    redact_spans(&spans, bytes, (struct secret_span){0, content->length}, &redacted);
    buffer_free(content);
    *content = redacted;
    return spans.count;
}

/* Its copy */

/* Holding the directory in /proc ties the look at the parent and the root to one process. */
static int open_sandbox_root(const struct hand_in *job, struct error *err)
{
    struct arena *arena = job->arena;
    scoped_buffer status = {0};
    scoped_fd process =
        open(arena_printf(arena, "/proc/%d", job->terms.init), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (process < 0 || file_read(process, "status", 1 << 16, &status) < 0 ||
        strtol(status_field(arena, buffer_text(&status), "PPid"), NULL, 10) != job->record->pid)
        return fail(err, "the run's sandbox has ended, or is not visible from this terminal");
    int root = openat(process, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? fail_errno(err, "cannot reach the sandbox's files") : root;
}

/* A sandbox that root has started has no user namespace to do this. */
static int give_to_agent(const struct hand_in *job, int fd)
{
    const struct copy_rules *rules = &job->record->rules;
    return geteuid() == 0 && rules->uid
               ? fchownat(fd, "", (uid_t)rules->uid, (gid_t)rules->gid, AT_EMPTY_PATH)
               : 0;
}

static int make_private_directory(const struct hand_in *job, int root, const char *path)
{
    const struct strings names = strings_split(job->arena, path, "/");
    scoped_fd directory = fcntl(root, F_DUPFD_CLOEXEC, 0);
    list_each (name, &names) {
        bool made = mkdirat(directory, *name, 0755) == 0;
        int next = open_resolving(directory, *name, O_PATH | O_DIRECTORY,
                                  RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
        fd_close(&directory);
        directory = next;
        if (directory < 0 || (made && give_to_agent(job, directory) < 0))
            return -1;
    }
    return fd_take(&directory);
}

/* An earlier copy gives way to a new one, and nothing else does. */
static bool is_free(int directory, const char *name)
{
    struct stat own, status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    return status.st_mode == (S_IFREG | HAND_IN_MODE) && fstat(directory, &own) == 0 &&
           own.st_dev == status.st_dev;
}

/* Returns the directory of `*path`. Landlock lets the agent read its private root only in home and
 * the scratch directories. */
static int choose_place(const struct hand_in *job, int root, const char **path, struct error *err)
{
    struct arena *arena = job->arena;
    struct strings readable = strings_split(arena, "/tmp /var/tmp /dev/shm", " ");
    struct strings choices = {0};
    strings_add(arena, &readable, path_resolve(arena, job->terms.home));
    strings_add(arena, &choices, job->given);
    strings_add(arena, &choices, job->real);
    list_each (place, &readable)
        strings_add(arena, &choices,
                    arena_printf(arena, "%s/handed-in-%s/%s", *place, text_random(arena, 3),
                                 path_name(job->given)));
    list_each (choice, &choices) {
        scoped_fd directory = path_within_any(*choice, &readable)
                                  ? make_private_directory(job, root, path_parent(arena, *choice))
                                  : -1;
        *path = *choice;
        if (directory >= 0 && is_free(directory, path_name(*choice)))
            return fd_take(&directory);
    }
    return fail(err, "the sandbox has no private directory with room for it");
}

static int put_copy(const struct hand_in *job, const struct buffer *content,
                    struct handed_file *handed, struct error *err)
{
    struct arena *arena = job->arena;
    scoped_fd root = open_sandbox_root(job, err);
    scoped_fd directory = root < 0 ? -1 : choose_place(job, root, &handed->path, err);
    if (directory < 0)
        return -1;
    handed->moved = !text_equal(handed->path, job->given);
    scoped_fd copy = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, HAND_IN_MODE);
    if (copy < 0 || write_all(copy, buffer_text(content), content->length) < 0 ||
        fchmod(copy, HAND_IN_MODE) < 0 || give_to_agent(job, copy) < 0)
        return fail_errno(err, "cannot write its copy");
    json_t *fields = json_pack("{so so sI ss sI}", "source", audit_text(job->real), "path",
                               audit_text(handed->path), "bytes", (json_int_t)content->length,
                               "sha256", digest_hex(arena, buffer_text(content), content->length),
                               "redactions", (json_int_t)handed->secrets);
    if (run_log_user_action(job->record, "hand-in", fields, err) < 0)
        return -1;
    (void)unlinkat(directory, path_name(handed->path), 0);
    if (linkat(AT_FDCWD, arena_printf(arena, "/proc/self/fd/%d", copy), directory,
               path_name(handed->path), AT_SYMLINK_FOLLOW) < 0)
        return fail_errno(err, "cannot put its copy at %s", handed->path);
    return 0;
}

int run_hand_in(struct arena *arena, const struct record *record, const struct org *org,
                const char *path, struct handed_file *handed, struct error *err)
{
    struct hand_in job = {.arena = arena,
                          .record = record,
                          .given = path_clean(arena, path_resolve(arena, "."), path)};
    scoped_buffer content = {0};
    if (terms_load(record, &job.terms, err) < 0)
        return -1;
    if (job.terms.microvm)
        return fail(err, "a microVM takes no file while it runs; put it in the project, and "
                         "start the run again with --resume");
    if (!(job.real = follow_own_links(&job, job.given, err)) ||
        check_grantable(&job, &job.terms.org, err) < 0 || check_grantable(&job, org, err) < 0 ||
        check_not_secret(&job, err) < 0 || read_source(&job, &content, err) < 0 ||
        pass_scan(&job, err) < 0)
        return fail_context(err, "%s was not handed in", job.given);
    *handed = (struct handed_file){.secrets = redact_if_text(arena, &content)};
    if (put_copy(&job, &content, handed, err) < 0)
        return fail_context(err, "%s was not handed in", job.given);
    return 0;
}
