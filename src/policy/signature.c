#include "policy/signature.h"

#include "lib/base64.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/search_path.h"
#include "lib/spawn.h"
#include "lib/text.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/mman.h>

#define ARMOUR_BEGIN "-----BEGIN SSH SIGNATURE-----\n"
#define ARMOUR_END "-----END SSH SIGNATURE-----\n"
#define VERSION_1 "U1NIU0lHAAAAAQAA" /* "SSHSIG" and the number 1, in base64 */
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define SYSTEM_KEYGEN "/usr/bin/ssh-keygen"
#define SIGNATURE_FILE "/proc/self/fd/3"
#define SIGNERS_FILE "/proc/self/fd/4"

enum {
    LINE_LENGTH = 70,
    OUTPUT_MAX = 64 * 1024,
    SIGNERS_MAX = 16 << 20,
    KEY_OFFSET = 14, /* in a signature: after "SSHSIG", the version and the key's length */
    TIMEOUT_MS = 2 * 60 * 1000, /* time to type a passphrase, or to touch a key */
};

/* What it finds at SIGNATURE_FILE and SIGNERS_FILE. Either may be NULL. */
struct keygen_files {
    const char *signature, *signers;
};

struct keygen_output {
    const char *text, *complaint;
};

/* The system's comes first, so that a change to PATH cannot approve a signature. */
static const char *find_keygen(struct arena *arena, const struct strings *writable)
{
    if (access(SYSTEM_KEYGEN, X_OK) == 0)
        return SYSTEM_KEYGEN;
    struct strings unsafe = {0};
    const char *project = project_holding(arena, NULL, path_resolve(arena, "."));
    if (project)
        strings_add(arena, &unsafe, project);
    strings_add_all(arena, &unsafe, *writable);
    return search_path_find(arena, &unsafe, "ssh-keygen");
}

static int memory_file(const char *text)
{
    int file = memfd_create("ssh-keygen", MFD_CLOEXEC);
    if (file >= 0 && text && write_all(file, text, strlen(text)) < 0)
        fd_close(&file);
    return file;
}

/* Its input is the message. So on a desktop it would ask for a passphrase with ssh-askpass, which
 * is seldom installed, even when there is a terminal. */
static const char *const *keygen_environment(struct arena *arena)
{
    if (getenv("SSH_ASKPASS_REQUIRE") || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return NULL;
    struct strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        strings_add(arena, &variables, *variable);
    strings_add(arena, &variables, "SSH_ASKPASS_REQUIRE=never");
    return variables.items;
}

/* Runs `ssh-keygen -Y ARGUMENTS` on the message. */
static int run_keygen(struct arena *arena, const struct signed_message *message,
                      const char *const *arguments, struct keygen_files files,
                      struct keygen_output *output, struct error *err)
{
    const char *program = find_keygen(arena, &message->writable);
    if (!program)
        return fail(err, "signatures need ssh-keygen; install openssh-client");
    struct strings argv = {0};
    strings_add(arena, &argv, program);
    strings_add(arena, &argv, "-Y");
    for (; *arguments; arguments++)
        strings_add(arena, &argv, *arguments);
    scoped_fd signature = memory_file(files.signature);
    scoped_fd signers = memory_file(files.signers);
    if (signature < 0 || signers < 0)
        return fail_errno(err, "cannot hand the signature to ssh-keygen");
    const int fds[] = {SPAWN_DEV_NULL, SPAWN_DEV_NULL, SPAWN_DEV_NULL, signature, signers};
    scoped_buffer text = {0};
    scoped_buffer errors = {0};
    const struct spawn spawn = {.argv = argv.items,
                                .environment = keygen_environment(arena),
                                .fds = fds,
                                .fd_count = COUNT(fds)};
    const struct spawn_io io = {.timeout_ms = TIMEOUT_MS,
                                .input = message->bytes,
                                .input_length = message->length,
                                .output = &text,
                                .errors = &errors,
                                .output_max = OUTPUT_MAX};
    int status = spawn_run(&spawn, &io, err);
    struct strings lines = strings_split(arena, buffer_text(&errors), "\r\n");
    *output =
        (struct keygen_output){arena_strdup(arena, buffer_text(&text)),
                               lines.count ? lines.items[lines.count - 1] : "it gave no reason"};
    return status;
}

const char *signature_make(struct arena *arena, const struct signed_message *message,
                           const char *key, struct error *err)
{
    const char *const arguments[] = {"sign", "-n", message->purpose, "-f", key, NULL};
    struct keygen_output output;
    int status = run_keygen(arena, message, arguments, (struct keygen_files){0}, &output, err);
    if (status > 0)
        error_set(err, "ssh-keygen cannot sign with %s: %s", key, output.complaint);
    return status == 0 ? output.text : NULL;
}

const char *signature_to_line(struct arena *arena, const char *signature)
{
    const char *body = text_after(signature, ARMOUR_BEGIN) ?: "";
    struct strings lines =
        strings_split(arena, arena_strndup(arena, body, strcspn(body, "-")), "\n");
    return strings_join(arena, &lines, "");
}

const char *signature_from_line(struct arena *arena, const char *line)
{
    scoped_buffer text = {0};
    for (size_t at = 0, length = strlen(line); at < length; at += LINE_LENGTH)
        buffer_printf(&text, "%.*s\n", LINE_LENGTH, line + at);
    return arena_printf(arena, ARMOUR_BEGIN "%s" ARMOUR_END, buffer_text(&text));
}

/* ssh-keygen passes over white space, whatever follows the end, and a lower version number. A
 * change to any of those is still a change to the evidence. */
static bool is_well_formed(struct arena *arena, const char *signature)
{
    const char *line = signature_to_line(arena, signature);
    const char *end = strstr(signature, ARMOUR_END);
    return text_after(line, VERSION_1) && !line[strspn(line, BASE64_DIGITS)] && end &&
           text_equal(end, ARMOUR_END);
}

static int does_not_hold(struct error *err, const char *reason)
{
    error_set(err, "%s", reason);
    err->code = EBADMSG;
    return -1;
}

/* The key that a signature names, in base64 as an allowed-signers file has it; or NULL. */
static const char *key_named_in(struct arena *arena, const char *signature)
{
    const char *line = signature_to_line(arena, signature);
    size_t room = strlen(line), size;
    unsigned char *bytes = arena_alloc(arena, room);
    if (sodium_base642bin(bytes, room, line, room, NULL, &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) < 0 ||
        size < KEY_OFFSET)
        return NULL;
    size_t length = 0;
    for (size_t i = KEY_OFFSET - sizeof(uint32_t); i < KEY_OFFSET; i++)
        length = length << 8 | bytes[i];
    if (!length || length > size - KEY_OFFSET)
        return NULL;
    return base64_encode(arena, bytes + KEY_OFFSET, length);
}

/* Adds the names that one line of the signers gives the key. Unless `*signer` is set already, it
 * becomes the first of them if the line lets the signature hold. */
static int ask_about_line(struct arena *arena, const struct signed_message *message,
                          struct keygen_files files, struct strings *names, const char **signer,
                          struct error *err)
{
    const char *const find[] = {"find-principals", "-f", SIGNERS_FILE, "-s", SIGNATURE_FILE, NULL};
    struct keygen_output output;
    int status = run_keygen(arena, message, find, files, &output, err);
    if (status)
        return status < 0 ? -1 : 0;
    struct strings found = strings_split(arena, output.text, ",\r\n");
    list_each (name, &found)
        strings_add_new(arena, names, *name);
    if (*signer || !found.count)
        return 0;
    const char *const verify[] = {"verify",         "-f", SIGNERS_FILE, "-s", SIGNATURE_FILE, "-n",
                                  message->purpose, "-I", *found.items, NULL};
    status = run_keygen(arena, message, verify, files, &output, err);
    if (status == 0)
        *signer = *found.items;
    return status < 0 ? -1 : 0;
}

/* ssh-keygen stops at the first line that has the key, and a key may be on several, under other
 * names or for other purposes. So it is asked about each line that could apply. */
int signature_verify(struct arena *arena, const struct signed_message *message,
                     const char *signature, const char *signers, struct strings *principals,
                     struct error *err)
{
    scoped_buffer listed = {0};
    if (file_read(AT_FDCWD, signers, SIGNERS_MAX, &listed) < 0)
        return fail_errno(err, "cannot read the allowed signers in %s", signers);
    const char *key = is_well_formed(arena, signature) ? key_named_in(arena, signature) : NULL;
    if (!key)
        return does_not_hold(err, "the signature is damaged");
    const char *text = buffer_text(&listed), *signer = NULL;
    struct strings names = {0};
    struct strings lines = strings_split(arena, text_skip_mark(text), "\r\n");
    list_each (line, &lines) {
        if (!strstr(*line, key) && !strcasestr(*line, "cert-authority"))
            continue;
        if (ask_about_line(arena, message, (struct keygen_files){signature, *line}, &names, &signer,
                           err) < 0)
            return -1;
    }
    if (!names.count)
        return does_not_hold(err, arena_printf(arena, "the signature is by no key in %s", signers));
    if (!signer)
        return does_not_hold(err,
                             "the signature is not for this content, or its key may not sign it");
    *principals = (struct strings){0};
    strings_add(arena, principals, signer);
    list_each (name, &names)
        strings_add_new(arena, principals, *name);
    return 0;
}

const char *signature_key(struct arena *arena, const struct signed_message *message,
                          const char *signature, struct error *err)
{
    const char *const check[] = {"check-novalidate", "-s", SIGNATURE_FILE, "-n",
                                 message->purpose,   NULL};
    struct keygen_output output;
    int status =
        run_keygen(arena, message, check, (struct keygen_files){signature, NULL}, &output, err);
    if (status > 0)
        does_not_hold(err, "the signature is not for this content");
    return status == 0 ? output.text : NULL;
}
