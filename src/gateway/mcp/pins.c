/* A line is {"version":1,"approved":BOOL,"tool":DEFINITION}. Runs append at the same time, so the
 * first line for a tool stands, until one that was approved. */
#include "gateway/mcp/pins.h"

#include "gateway/mcp/message.h"
#include "lib/digest.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { PINS_MAX = 4096, DEFINITION_MAX = 256 << 10, FILE_MAX = 32 << 20 };

/* No model reads these, and servers put times and signed links in them. */
static const char unpinned_keys[] = "_meta icons";

struct pin {
    const char *name;
    struct digest digest;
    struct buffer pinned, changed;
};

struct pins {
    struct arena *arena;
    int file;
    size_t changed_bytes;
    struct LIST(struct pin) all;
};

static struct pin *find(const struct pins *pins, const char *name)
{
    list_each (pin, &pins->all)
        if (text_equal(pin->name, name))
            return pin;
    return NULL;
}

static void forget_change(struct pins *pins, struct pin *pin)
{
    pins->changed_bytes -= pin->changed.length;
    buffer_free(&pin->changed);
}

static void set(struct pins *pins, const char *name, struct span definition)
{
    struct pin *pin = find(pins, name);
    if (!pin) {
        pin = list_push(pins->arena, &pins->all);
        pin->name = arena_strdup(pins->arena, name);
    }
    buffer_free(&pin->pinned);
    span_add_compact(definition, &pin->pinned);
    pin->digest = mcp_digest(definition, unpinned_keys);
    if (text_equal(buffer_text(&pin->changed), pin->pinned.data))
        forget_change(pins, pin);
}

/* The newline comes first, so that a line that was cut short spoils no other. */
static bool store(const struct pins *pins, struct span definition, bool approved)
{
    scoped_buffer line = {0};
    struct stat status;
    buffer_printf(&line, "\n{\"version\":1,\"approved\":%s,\"tool\":", approved ? "true" : "false");
    span_add_compact(definition, &line);
    buffer_puts(&line, "}");
    return fstat(pins->file, &status) == 0 && (size_t)status.st_size + line.length <= FILE_MAX &&
           write(pins->file, line.data, line.length) == (ssize_t)line.length;
}

static int load_line(struct pins *pins, const char *line, struct error *err)
{
    scoped_arena scratch = {0};
    struct span entry;
    uint64_t version;
    if (strict_json_read(line, strlen(line), 0, &entry, &(struct error){0}) < 0)
        return 0;
    if (!span_count(span_member(entry, "version"), &version) || version != 1)
        return fail(err, "it is from another version; upgrade Stockade");
    struct span tool = span_member(entry, "tool");
    const char *name = span_text(&scratch, span_member(tool, "name"));
    if (name && (!find(pins, name) || span_kind(span_member(entry, "approved")) == SPAN_TRUE))
        set(pins, name, tool);
    return 0;
}

static int load(struct pins *pins, struct error *err)
{
    scoped_buffer text = {0};
    if (file_read_fd(pins->file, (size_t)2 * FILE_MAX, &text) < 0)
        return fail_errno(err, "it cannot be read");
    for (size_t i = 0; i < text.length; i++) /* a crash can leave a hole */
        if (!text.data[i])
            text.data[i] = '\n';
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        if (load_line(pins, line, err) < 0)
            return -1;
    return 0;
}

/* An edit elsewhere in the policy is no reason to trust a changed tool. A new command or URL is the
 * user's own choice of another server. */
static const char *file_name(struct arena *arena, const struct policy *policy,
                             const struct mcp_server *server)
{
    scoped_buffer identity = {0};
    buffer_add_field(&identity, policy->root);
    list_each (word, &server->command)
        buffer_add_field(&identity, *word);
    if (server->path)
        buffer_printf(&identity, "%s%s", endpoint_text(arena, &server->host), server->path);
    return arena_printf(arena, "%s-%.32s.jsonl", server->name,
                        digest_hex(arena, identity.data, identity.length));
}

struct pins *pins_open(struct arena *arena, const char *state, const struct policy *policy,
                       const struct mcp_server *server, struct error *err)
{
    struct pins *pins = arena_alloc(arena, sizeof *pins);
    const char *directory = path_join(arena, state, "pins");
    const char *path = path_join(arena, directory, file_name(arena, policy, server));
    pins->arena = arena;
    pins->file = make_directories(directory, 0700) < 0
                     ? -1
                     : open(path, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    if ((pins->file < 0 ? fail_errno(err, "it cannot be opened") : load(pins, err)) == 0)
        return pins;
    error_prefix(err, "%s holds the pins of the MCP server %s", path, server->name);
    pins_close(pins);
    return NULL;
}

void pins_close(struct pins *pins)
{
    list_each (pin, &pins->all) {
        buffer_free(&pin->pinned);
        buffer_free(&pin->changed);
    }
    fd_close(&pins->file);
}

struct span pins_see(struct pins *pins, const char *name, struct span definition)
{
    struct pin *pin = find(pins, name);
    bool fits = definition.length <= DEFINITION_MAX;
    if (!pin) {
        if (!fits || pins->all.count >= PINS_MAX || !store(pins, definition, false))
            return (struct span){0};
        set(pins, name, definition);
        return definition;
    }
    forget_change(pins, pin);
    if (fits) {
        const struct digest digest = mcp_digest(definition, unpinned_keys);
        if (mcp_digests_equal(&digest, &pin->digest))
            return definition;
    }
    if (fits && pins->changed_bytes < FILE_MAX)
        span_add_compact(definition, &pin->changed);
    else
        buffer_puts(&pin->changed, "\"too large to show or to pin\"");
    pins->changed_bytes += pin->changed.length;
    return (struct span){pin->pinned.data, pin->pinned.length};
}

struct pin_change pins_change(const struct pins *pins, const char *name)
{
    const struct pin *pin = find(pins, name);
    return pin && pin->changed.length ? (struct pin_change){pin->pinned.data, pin->changed.data}
                                      : (struct pin_change){0};
}

bool pins_accept(struct pins *pins, const char *definition)
{
    scoped_arena scratch = {0};
    const struct span tool = {definition, strlen(definition)};
    const char *name = span_text(&scratch, span_member(tool, "name"));
    if (!name || !store(pins, tool, true))
        return false;
    set(pins, name, tool);
    return true;
}
