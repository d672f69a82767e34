/* stockade-gateway. The process that `stockade` starts becomes the monitor, and its child the
 * gateway; see proto/gateway_launch.h for what they are given. */
#include "audit/secret_set.h"
#include "gateway/mcp/inspector.h"
#include "gateway/model/inspector.h"
#include "gateway/monitor.h"
#include "gateway/serve.h"
#include "lib/file.h"
#include "lib/text.h"
#include "policy/org.h"
#include "proto/gateway_launch.h"

#include <fcntl.h>
#include <malloc.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { POLICIES_MAX = 64 << 20 };

static int read_policy(struct gateway *gateway, struct policy *policy, struct error *err)
{
    struct arena *arena = gateway->arena;
    scoped_buffer all = {0};
    scoped_fd fd = GATEWAY_FD_POLICY;
    if (lseek(fd, 0, SEEK_SET) < 0 || file_read_fd(fd, POLICIES_MAX, &all) < 0)
        return fail_errno(err, "the gateway cannot read the policy");
    for (size_t at = 0, length; at + sizeof length <= all.length; at += length) {
        scoped_buffer text = {0};
        memcpy(&length, all.data + at, sizeof length);
        at += sizeof length;
        if (length > all.length - at)
            return fail(err, "the gateway received only part of the policy");
        buffer_add(&text, all.data + at, length);
        if (policy_parse(arena, "the policy", &text, policy, err) < 0)
            return -1;
        /* A preset's text comes later, and must not change what `stockade allow` means. */
        if (policy->texts.count == 1)
            gateway->holds_added_hosts = policy->network.writes.given;
    }
    return 0;
}

/* It is the one that the run was started under, `--org` included. */
static int read_baseline(struct arena *arena, struct policy *policy, struct error *err)
{
    struct org *org = arena_alloc(arena, sizeof *org);
    scoped_buffer all = {0};
    scoped_fd fd = GATEWAY_FD_BASELINE;
    if (lseek(fd, 0, SEEK_SET) < 0 || file_read_fd(fd, POLICIES_MAX, &all) < 0)
        return fail_errno(err, "the gateway cannot read the baseline");
    for (size_t at = 0; at < all.length;) {
        scoped_buffer text = {0};
        const char *path = arena_strdup(arena, all.data + at);
        at += strlen(path) + 1;
        if (at >= all.length)
            return fail(err, "the gateway received only part of the baseline");
        buffer_puts(&text, all.data + at);
        at += text.length + 1;
        if (org_parse(arena, path, &text, org, err) < 0)
            return -1;
    }
    policy->org = org->count ? org : NULL;
    return 0;
}

static int choose_policy(struct gateway *gateway, char **argv, struct error *err)
{
    struct policy *whole = arena_alloc(gateway->arena, sizeof *whole);
    whole->root = argv[GATEWAY_ARG_ROOT];
    if (read_policy(gateway, whole, err) < 0 || read_baseline(gateway->arena, whole, err) < 0)
        return -1;
    whole->path = *argv[GATEWAY_ARG_POLICY_PATH] ? argv[GATEWAY_ARG_POLICY_PATH] : NULL;
    whole->sha256 = *argv[GATEWAY_ARG_POLICY_HASH] ? argv[GATEWAY_ARG_POLICY_HASH] : NULL;
    gateway->policy = gateway->whole_policy = whole;
    gateway->server = *argv[GATEWAY_ARG_SERVER] ? argv[GATEWAY_ARG_SERVER] : NULL;
    const char *name = gateway->server ?: argv[GATEWAY_ARG_CLIENT_OF];
    const struct mcp_server *server = mcp_server_find(&whole->mcp, name);
    if (*name && !server)
        return fail(err, "the gateway's policy has no MCP server %s", name);
    if (server)
        gateway->policy = gateway->server ? mcp_server_policy(gateway->arena, whole, server)
                                          : mcp_client_policy(gateway->arena, whole, server);
    if (gateway->server)
        gateway->holds_added_hosts |= gateway->policy->network.writes.given;
    return 0;
}

static int start(struct gateway *gateway, char **argv, struct error *err)
{
    int ends[2];
    if (!text_equal(argv[GATEWAY_ARG_VERSION], STOCKADE_VERSION))
        return fail(err, GATEWAY_PROGRAM " is version " STOCKADE_VERSION "; reinstall both");
    /* Neither a core dump nor another process of the user's may see the keys. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || close_range(GATEWAY_FD_END, ~0U, 0) < 0 ||
        close_range(GATEWAY_FD_SUPERVISOR, ~0U, CLOSE_RANGE_CLOEXEC) < 0 || sodium_init() < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        (gateway->directory = open(gateway->directory_path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_errno(err, "cannot start the gateway");
    if (choose_policy(gateway, argv, err) < 0 ||
        !(gateway->audit = audit_open(gateway->arena, gateway->directory_path, gateway->run, err)))
        return -1;
    if (!(gateway->secrets = secret_set_open(GATEWAY_FD_SECRETS)))
        return fail_errno(err, "cannot start the gateway");
    audit_hide_set(gateway->audit, gateway->secrets);
    pid_t child = fork();
    if (child < 0)
        return fail_errno(err, "cannot start the gateway");
    close(ends[child == 0]);
    if (child == 0) {
        gateway->monitor = ends[0];
        return gateway_serve(
            gateway, strings_split(gateway->arena, argv[GATEWAY_ARG_PLACEHOLDERS], " "), err);
    }
    close(GATEWAY_FD_INSIDE);
    prctl(PR_SET_NAME, "stockade-keeper");
    signal(SIGTERM, SIG_IGN); /* a service manager sends it to every process at once */
    _exit(!monitor_serve(gateway, ends[1], child));
}

int main(int argc, char **argv)
{
    if (argc != GATEWAY_ARG_END) {
        fputs("This program is started by `stockade run`; see `stockade run --help`.\n", stderr);
        return 2;
    }

    struct arena arena = {0};
    struct error err;
    struct gateway gateway = {.arena = &arena,
                              .run = argv[GATEWAY_ARG_RUN],
                              .directory_path = argv[GATEWAY_ARG_DIRECTORY],
                              .supervisor = GATEWAY_FD_SUPERVISOR,
                              .supervisor_pid = getppid(),
                              .tally = GATEWAY_FD_TALLY,
                              .listener = -1,
                              .mock = mock_settings_inherited()};
    gateway_register(&gateway, &mcp_inspector);
    gateway_register(&gateway, &model_inspector);
    /* Both end when the supervisor does, and not before they have revoked and logged. */
    static const int ignored[] = {SIGPIPE, SIGHUP, SIGINT, SIGXFSZ};
    for (size_t i = 0; i < COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    mallopt(M_ARENA_MAX, 1);
    int result = start(&gateway, argv, &err);
    if (result < 0)
        gateway_message_send(gateway.supervisor, GATEWAY_FAILED, err.text);
    _exit(result < 0); /* threads may still be looking names up */
}
