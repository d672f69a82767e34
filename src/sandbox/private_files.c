/* Credentials in what the sandbox shows unasked: the system's settings, and toolchains. A
 * toolchain can have a hundred thousand files, so only the places where settings lie are searched.
 * What the policy grants is the user's own choice, and is left alone. */
#include "lib/chars.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/search_path.h"
#include "lib/secret_token.h"
#include "lib/text.h"
#include "sandbox/plan.h"
#include "sandbox/registries.h"

#include <fcntl.h>
#include <sys/stat.h>

#define WHY "it may hold a credential"

enum {
    SETTINGS_BYTES_MAX = 256 << 10,
    OWN_BYTES_MAX = 1 << 20,
    OWN_FILES_MAX = 2048,
    HEAD_BYTES = 512,
    KEY_LINE_MIN = 40,
    DEPTH_MAX = 5,
    DIRECTORIES_MAX = 512,
    METHOD_LENGTH_MAX = 12
};

static const char *const private_endings[] = {
    ".key",
    ".pfx",
    ".p12",
    ".keytab",
    ".password",
    ".env",
    "/.envrc",
    "/.netrc",
    "/.pypirc",
    "/.git-credentials",
    "/credentials",
    "/auth.json",
    "/id_rsa",
    "/id_ecdsa",
    "/id_ed25519",
    "/.ssh",
    "/.aws",
    "/.gnupg",
    "/.git",
    "/credentials.toml",
    "/corefx",
    "/etc/conda",
    "/.rbenv-vars",
    "/conda-meta/state",
    "/conda-meta/history",
};

static const char settings_types[] = ".conf .cfg .ini .yml .yaml .toml .properties .site";
/* In a toolchain these are code or data, but in /etc they are settings too. */
static const char system_types[] = ".json .jsonc .gradle .kts .sh .local";

/* Code and documentation. */
static const char unsearched[] = "lib lib32 lib64 libexec share include src pkg pkgs node_modules "
                                 "sdk shared packs jmods test tests man doc docs Cellar gems";

void plan_put_file(struct sandbox_plan *plan, const char *at, const char *text, const char *why)
{
    struct plan_mount *mount;
    if (plan_host_mount(plan, at)) {
        const char *inside = arena_printf(plan->arena, "/run/stockade/copies%s", at);
        mount = plan_add(plan, MOUNT_OVERRIDE, at, inside, why);
        mount->text = text;
    } else {
        mount = plan_add(plan, MOUNT_TEXT, at, text, why);
    }
    mount->filtered = true;
}

const char *plan_read_settings(struct sandbox_plan *plan, const char *path)
{
    scoped_buffer text = {0};
    if (!path_is_file(path) || path_is_rewritable(plan->arena, &plan->changeable, path) ||
        file_read(AT_FDCWD, path, SETTINGS_BYTES_MAX, &text) < 0)
        return NULL;
    return arena_strdup(plan->arena, buffer_text(&text));
}

void plan_report_registry(struct sandbox_plan *plan, const char *source)
{
    plan_notify(plan,
                "a registry's address in %s may hold a token, so it is left out of the "
                "sandbox; name the registry under environment.set, and its token under "
                "credentials",
                source);
}

const char *plan_registry_settings(struct sandbox_plan *plan, const char *path)
{
    const char *text = plan_read_settings(plan, path);
    bool lost = false;
    if (text)
        text = registries_filter(plan->arena, path_name(path), text, &lost);
    if (lost)
        plan_report_registry(plan, path);
    if (!text || !*text)
        return text;
    text = arena_printf(plan->arena, text_ends_with(path, ".xml") ? "<!-- %s -->\n%s" : "# %s\n%s",
                        "Written by Stockade, without credentials.", text);
    /* The gate reads no real secret, so it tells such a file from the host's by its size. */
    struct stat status;
    if (stat(path, &status) == 0 && (size_t)status.st_size == strlen(text))
        text = arena_printf(plan->arena, "%s\n", text);
    return text;
}

/* As in Java's `transparentAuth=disabled`: the name of a method, which a program must still read.
 */
static bool is_choice_of_method(const char *text, struct secret_span span)
{
    size_t length = strlen("auth=");
    return span.start >= length && strncasecmp(text + span.start - length, "auth=", length) == 0 &&
           (span.start == length || text[span.start - length - 1] != '_') &&
           span.end - span.start <= METHOD_LENGTH_MAX &&
           !(slice_classes((struct slice){text + span.start, text + span.end}) & DIGIT);
}

/* A word or a path. Under a secret's name, it may choose a store or a helper program. */
static bool is_word_or_path(const char *text, struct secret_span span)
{
    return text[span.start] == '/' ||
           (span.end - span.start <= METHOD_LENGTH_MAX &&
            !(slice_classes((struct slice){text + span.start, text + span.end}) & DIGIT));
}

static const char *redact_except(struct sandbox_plan *plan, const char *text,
                                 bool (*stays)(const char *text, struct secret_span span))
{
    scoped_buffer out = {0};
    struct secret_spans all = redactor_find(&(struct redactor){0}, plan->arena, text, strlen(text));
    struct secret_spans secrets = {0};
    list_each (span, &all)
        if (!stays(text, *span))
            *list_push(plan->arena, &secrets) = *span;
    if (!secrets.count)
        return text;
    redact_spans(&secrets, text, (struct secret_span){0, strlen(text)}, &out);
    return arena_strdup(plan->arena, buffer_text(&out));
}

const char *plan_redacted(struct sandbox_plan *plan, const char *text)
{
    return redact_except(plan, text, is_choice_of_method);
}

static bool is_shown_unasked(const struct sandbox_plan *plan, const char *path)
{
    const struct plan_mount *mount = plan_host_mount(plan, path);
    return mount && mount->kind == MOUNT_READ_ONLY && !mount->owners;
}

static bool is_in_toolchain(const struct sandbox_plan *plan, const char *path)
{
    return is_shown_unasked(plan, path) && !plan_host_mount(plan, path)->system;
}

/* Notes a file that was searched and is shown as it is, so that `scan.before_run` reads it. */
static void leave_unchanged(struct sandbox_plan *plan, const char *path)
{
    if (is_in_toolchain(plan, path))
        strings_add_new(plan->arena, &plan->unchanged, path);
}

/* Hides a path, unless the policy grants it. Returns whether it did. */
static bool plan_mask(struct sandbox_plan *plan, const char *path)
{
    if (!is_shown_unasked(plan, path))
        return false;
    /* Nothing can be mounted inside a mask, so a grant below it keeps it open. */
    list_each (mount, &plan->mounts)
        if (mount->kind != MOUNT_LINK && *(path_below(mount->at, path) ?: ""))
            return false;
    if (is_in_toolchain(plan, path))
        strings_add_new(plan->arena, &plan->masked, path);
    plan_add(plan, MOUNT_MASK, path, "", WHY)->file = !path_is_directory(path);
    return true;
}

static bool has_private_name(const char *path)
{
    for (size_t i = 0; i < COUNT(private_endings); i++)
        if (text_ends_with(path, private_endings[i]))
            /* Go's go.env holds its defaults. */
            return !text_equal(path_name(path), "go.env");
    return text_after(path_name(path), ".env.");
}

static bool holds_settings(const char *path)
{
    const char *type = strrchr(path_name(path), '.') ?: "-";
    return text_among(type, settings_types) ||
           (path_within(path, "/etc") &&
            (text_among(type, system_types) || text_equal(path_name(path), "Renviron")));
}

static bool holds_rules_for_agents(struct arena *arena, const char *path)
{
    const char *below = path_below(path, "/etc");
    return below && text_among(arena_strndup(arena, below, strcspn(below, "/")), AGENT_SETTINGS);
}

static void search_file(struct sandbox_plan *plan, const char *path)
{
    const char *name = path_name(path);
    bool has_registries = registries_is_file(name);
    bool is_certificate = text_ends_with(name, ".pem") || text_ends_with(name, ".crt");
    if ((!has_registries && !is_certificate && !holds_settings(path)) ||
        !is_shown_unasked(plan, path))
        return;
    if (has_registries) {
        plan_put_file(plan, path, plan_registry_settings(plan, path) ?: "", WHY_REGISTRIES);
        return;
    }
    scoped_buffer text = {0};
    if (file_read(AT_FDCWD, path, SETTINGS_BYTES_MAX, &text) < 0)
        return;
    if (is_certificate) {
        if (strstr(buffer_text(&text), "PRIVATE KEY-----"))
            plan_mask(plan, path);
        return;
    }
    bool has_rules = holds_rules_for_agents(plan->arena, path);
    const char *redacted =
        redact_except(plan, buffer_text(&text), has_rules ? is_word_or_path : is_choice_of_method);
    if (text_equal(redacted, buffer_text(&text))) {
        leave_unchanged(plan, path);
        return;
    }
    plan_put_file(plan, path, redacted, "without its credentials");
    if (has_rules)
        plan_notify(plan,
                    "%s holds a credential, which is left out of the sandbox; if the agent needs "
                    "it, list the file under filesystem.read",
                    path);
}

/* A script may name a key's header without holding a key. */
static bool holds_private_key(const char *text)
{
    const char *end = strchr(text, '\0');
    for (const char *at = text; (at = strstr(at, "PRIVATE KEY-----"));) {
        at += strlen("PRIVATE KEY-----");
        at += strspn(at, "\\rn\r\n \t");
        const char *line = at;
        while (at < end && (is(*at, ALNUM) || one_of(*at, "+/")))
            at++;
        if (at - line >= KEY_LINE_MIN || text_after(line, "Proc-Type:"))
            return true;
    }
    return false;
}

/* Only the head of a compiled program is read. */
static bool read_if_text(const char *path, struct buffer *text)
{
    char head[HEAD_BYTES];
    scoped_fd fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, head, sizeof head);
    if (length <= 0 || memchr(head, '\0', (size_t)length))
        return false;
    buffer_add(text, head, (size_t)length);
    while (text->length < OWN_BYTES_MAX && buffer_read(text, fd) > 0)
        ;
    return true;
}

/* People paste tokens into the scripts in their ~/bin, and keep keys beside them. */
void plan_search_own_file(struct sandbox_plan *plan, const char *path)
{
    scoped_buffer buffer = {0};
    if (!is_shown_unasked(plan, path) || strings_have(&plan->unchanged, path) ||
        !read_if_text(path, &buffer))
        return;
    const char *text = buffer_text(&buffer);
    struct slice token;
    bool has_token = token_find((struct slice){text, text + buffer.length}, text, &token);
    if (!has_token && !holds_private_key(text))
        leave_unchanged(plan, path);
    else if (plan_mask(plan, path))
        plan_notify(plan,
                    "%s holds a %s, so it is hidden from the sandbox; list it under "
                    "filesystem.read to show it",
                    path, has_token ? "token" : "private key");
}

static void report_too_large(struct sandbox_plan *plan, const char *path)
{
    plan_notify(plan,
                "%s is shown, but is too large to search for credentials; list what is private "
                "in it under filesystem.hide",
                path);
}

static void search_own(struct sandbox_plan *plan, const char *directory, int depth, size_t *budget)
{
    struct strings entries = directory_entries(plan->arena, directory);
    list_each (entry, &entries) {
        const char *path = path_join(plan->arena, directory, *entry);
        struct stat status;
        if (!*budget || strings_have(&plan->masked, path) || lstat(path, &status) < 0)
            continue;
        --*budget;
        if (S_ISDIR(status.st_mode) && depth && !text_equal(*entry, "node_modules"))
            search_own(plan, path, depth - 1, budget);
        if (!S_ISREG(status.st_mode))
            continue;
        if (has_private_name(path) && !(status.st_mode & S_IXUSR))
            plan_mask(plan, path);
        else if (holds_settings(path) || registries_is_file(*entry))
            search_file(plan, path);
        else
            plan_search_own_file(plan, path);
    }
}

void plan_search_own_directory(struct sandbox_plan *plan, const char *directory)
{
    size_t budget = OWN_FILES_MAX;
    if (is_shown_unasked(plan, directory))
        search_own(plan, directory, 1, &budget);
    if (!budget)
        report_too_large(plan, directory);
}

/* An installation's settings lie at its top, and in a few directories. Above installations, as in
 * ~/.pyenv/versions, every directory is searched. */
static bool is_searched(const char *name, bool in_installation)
{
    if (in_installation)
        return text_among(name, "etc conf config conda-meta envs ssl");
    return !text_among(name, unsearched);
}

static void search_npm(struct sandbox_plan *plan, const char *lib)
{
    const char *path = path_join(plan->arena, lib, "node_modules/npm/npmrc");
    if (path_is_file(path))
        search_file(plan, path_resolve(plan->arena, path));
}

static void search(struct sandbox_plan *plan, const char *directory, int depth, size_t *budget)
{
    scoped_dir dir = *budget ? opendir(directory) : NULL;
    if (!dir)
        return;
    --*budget;
    bool is_installation = faccessat(dirfd(dir), "bin", F_OK, 0) == 0;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        if (entry->d_type == DT_LNK || text_among(entry->d_name, ". .."))
            continue;
        const char *path = path_join(plan->arena, directory, entry->d_name);
        struct stat status = {.st_mode = DTTOIF(entry->d_type)};
        bool is_private = has_private_name(path);
        if ((is_private || entry->d_type == DT_UNKNOWN) && lstat(path, &status) < 0)
            continue;
        bool is_program = S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR);
        if (is_private && !S_ISLNK(status.st_mode) && !(is_program && !strchr(entry->d_name, '.')))
            plan_mask(plan, path);
        else if (S_ISREG(status.st_mode))
            search_file(plan, path);
        else if (S_ISDIR(status.st_mode) && text_equal(entry->d_name, "lib"))
            search_npm(plan, path);
        else if (S_ISDIR(status.st_mode) && depth && is_searched(entry->d_name, is_installation))
            search(plan, path, depth - 1, budget);
    }
}

void plan_mask_credentials(struct sandbox_plan *plan, const char *path)
{
    size_t budget = DIRECTORIES_MAX;
    if (!path_is_directory(path))
        search_file(plan, path);
    else if (text_equal(path_name(path), "lib"))
        search_npm(plan, path);
    else if (!text_among(path_name(path), unsearched))
        search(plan, path, DEPTH_MAX, &budget);
    if (!budget)
        report_too_large(plan, path);
}
