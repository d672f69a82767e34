/* Each server's sandbox mounts the same copy of the workspace as the agent's. Two overlays over one
 * upper layer would disagree about its files, so where a large directory has one, the agent's
 * sandbox passes that one mount to each server's. See also proto/mcp_places.h. */
#include "run/servers.h"

#include "lib/helper.h"
#include "lib/path.h"
#include "lib/text.h"
#include "proto/mcp_places.h"
#include "proto/mcp_sockets.h"
#include "proto/pid1.h"
#include "run/run.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { GATE_MS = 30000 };

struct servers {
    struct LIST(struct instance) all;
    struct LIST(int) overlay_sockets; /* the sockets that the overlays pass through */
    int channels;                     /* an epoll of their gateways' */
};

static void show(struct sandbox_plan *plan, const char *at, const char *source)
{
    plan_add(plan, MOUNT_READ_ONLY, at, source, "for MCP");
    strings_add(plan->arena, &plan->shown, source);
}

/* Every plan has one. */
static const char **path_entry(const struct sandbox_plan *plan)
{
    list_each (entry, &plan->environment)
        if (text_after(*entry, "PATH="))
            return entry;
    abort();
}

/* Guarding a server's grants */

static bool agent_can_write(const struct sandbox_plan *agent, const char *path)
{
    const char *ways[] = {path, path_resolve(agent->arena, path)};
    for (size_t i = 0; i < COUNT(ways); i++) {
        const struct plan_mount *mount = plan_host_mount(agent, ways[i]);
        if (mount && (mount->kind == MOUNT_WRITABLE || mount->kind == MOUNT_COPY ||
                      mount->kind == MOUNT_OVERLAY))
            return true;
    }
    return false;
}

static void drop_writable_from_path(const struct sandbox_plan *agent, struct sandbox_plan *plan)
{
    const char **entry = path_entry(plan);
    struct strings kept = {0};
    struct strings directories = strings_split(plan->arena, *entry + strlen("PATH="), ":");
    list_each (directory, &directories)
        if (**directory == '/' && !agent_can_write(agent, path_clean(plan->arena, "/", *directory)))
            strings_add(plan->arena, &kept, *directory);
    *entry = arena_printf(plan->arena, "PATH=%s",
                          kept.count ? strings_join(plan->arena, &kept, ":") : "/usr/bin:/bin");
}

static bool is_interpreter(const char *program)
{
    return text_among(path_name(program), "node nodejs bun deno tsx sh bash ruby perl php java") ||
           fnmatch("python*", path_name(program), 0) == 0;
}

/* The program, or the script of an interpreter, if the agent could put its own in that place. */
static const char *rewritable_argument(const struct sandbox_plan *agent,
                                       const struct strings *command)
{
    const char *root = agent->policy->root, *program = *command->items;
    if (strchr(program, '/') && agent_can_write(agent, path_clean(agent->arena, root, program)))
        return program;
    for (size_t i = 1; is_interpreter(program) && i < command->count; i++) {
        struct stat status;
        const char *path = path_clean(agent->arena, root, command->items[i]);
        if (text_among(strrchr(path, '.') ?: "-", ".js .mjs .cjs .ts .py .sh .rb .jar") ||
            (stat(path, &status) == 0 && S_ISREG(status.st_mode)))
            return agent_can_write(agent, path) ? command->items[i] : NULL;
    }
    return NULL;
}

static int guard_grants(const struct sandbox_plan *agent, struct instance *own, struct error *err)
{
    struct sandbox_plan *plan = &own->sandbox.plan;
    if (!mcp_server_has_grants(own->server))
        return 0;
    const char *word = rewritable_argument(agent, &own->server->command);
    if (word)
        return fail(
            err,
            "the agent could rewrite %s and so take the server's grants; install it outside "
            "the workspace",
            word);
    drop_writable_from_path(agent, plan);
    strings_add(plan->arena, &plan->environment, "PYTHONSAFEPATH=1");
    list_each (mount, &plan->mounts)
        if (mount->kept)
            mount->source =
                arena_printf(plan->arena, "%s-mcp-%s", mount->source, own->server->name);
    return 0;
}

/* Planning */

static int plan_server(struct instance *agent, const struct mcp_server *server, const char *program,
                       struct error *err)
{
    struct sandbox_plan *outer = &agent->sandbox.plan;
    struct arena *arena = outer->arena;
    struct instance *own = list_push(arena, &agent->servers->all);
    *own = (struct instance){
        .workspace = agent->workspace,
        .sandbox = {.resources = agent->sandbox.resources,
                    .directory = outer->policy->root,
                    .control = -1},
        .egress = {.channel = -1, .inside = -1, .tally = -1},
        .server = server,
    };
    struct sandbox *sandbox = &own->sandbox;
    if (plan_make(arena, mcp_server_policy(arena, outer->policy, server), &outer->account,
                  &own->workspace, &sandbox->plan, err) < 0 ||
        guard_grants(outer, own, err) < 0)
        return -1;
    show(&sandbox->plan, MCP_INSIDE_PROGRAM, program);
    sandbox->command = strings_split(arena, MCP_INSIDE_PROGRAM " " MCP_SERVE_FLAG, " ");
    strings_add_all(arena, &sandbox->command, server->command);
    list_each (notice, &sandbox->plan.notices)
        if (!strings_have(&outer->notices, *notice))
            strings_add(arena, &outer->notices,
                        arena_printf(arena, "mcp.%s: %s", server->name, *notice));
    return 0;
}

static int share_overlay(struct arena *arena, struct servers *servers, struct plan_mount *mount)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;
    *list_push(arena, &servers->overlay_sockets) = ends[0];
    *list_push(arena, &servers->overlay_sockets) = ends[1];
    mount->shared = (struct shared_overlay){ends[0], (unsigned)servers->all.count, false};
    list_each (own, &servers->all)
        list_each (other, &own->sandbox.plan.mounts)
            if (other->kind == MOUNT_OVERLAY && text_equal(other->upper, mount->upper))
                other->shared = (struct shared_overlay){ends[1], 0, true};
    return 0;
}

/* A resumed run may have been cut off with its sockets in place. */
static int reset_directories(const struct instance *agent, bool make)
{
    static const char *const names[] = {MCP_LISTENERS, MCP_HATCHES};
    scoped_fd run = open(agent->workspace.directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < COUNT(names); i++) {
        (void)tree_remove(run, names[i]);
        if (make && (mkdirat(run, names[i], 0755) < 0 || fchmodat(run, names[i], 0755, 0) < 0))
            return -1;
    }
    return 0;
}

static int prepare(struct instance *agent, struct error *err)
{
    list_each (mount, &agent->sandbox.plan.mounts)
        if (mount->kind == MOUNT_OVERLAY &&
            share_overlay(agent->sandbox.plan.arena, agent->servers, mount) < 0)
            return fail_errno(err, "cannot share the workspace with the MCP servers");
    if (reset_directories(agent, true) < 0 ||
        (agent->servers->channels = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return fail_errno(err, "cannot make room for MCP in %s", agent->workspace.directory);
    return 0;
}

static bool has_stdio_server(const struct policy *policy)
{
    list_each (server, &policy->mcp)
        if (server->command.count)
            return true;
    return false;
}

int servers_plan(struct instance *agent, bool dry, struct error *err)
{
    struct sandbox_plan *plan = &agent->sandbox.plan;
    if (!has_stdio_server(plan->policy) || !(agent->sandbox.command.count || dry))
        return 0;
    const char *program = helper_find(plan->arena, MCP_PROGRAM, err);
    if (!program)
        return -1;
    agent->servers = arena_alloc(plan->arena, sizeof *agent->servers);
    agent->servers->channels = -1;
    list_each (server, &plan->policy->mcp)
        if (server->command.count && plan_server(agent, server, program, err) < 0)
            return fail_context(err, "mcp.%s", server->name);
    show(plan, MCP_INSIDE_PROGRAM, program);
    show(plan, MCP_INSIDE_LISTENERS,
         path_join(plan->arena, agent->workspace.directory, MCP_LISTENERS));
    const char **path = path_entry(plan);
    *path = arena_printf(plan->arena, "PATH=" MCP_INSIDE_BIN ":%s", *path + strlen("PATH="));
    return dry ? 0 : prepare(agent, err);
}

void servers_print(const struct instance *agent, struct buffer *out)
{
    if (!agent->servers)
        return;
    list_each (own, &agent->servers->all) {
        buffer_printf(out, "\nThe MCP server %s, with the same restrictions and limits\n",
                      own->server->name);
        plan_print(&own->sandbox.plan, out);
    }
}

/* Running */

static int fail_at_gate(const struct report *report, struct error *err)
{
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct verdict *verdict = &report->verdicts[check];
        if (!report->problem &&
            (verdict->status == STATUS_FAIL || verdict->status == STATUS_UNKNOWN))
            return fail(err, "its sandbox did not pass the gate at %s: %s", catalogue[check].id,
                        verdict->evidence);
    }
    return fail(err, "its sandbox did not pass the gate: %s", report->problem ?: "no result");
}

static int start_server(struct instance *own, int channels, struct error *err)
{
    struct sandbox *sandbox = &own->sandbox;
    scoped_fd directory =
        open(path_join(sandbox->plan.arena, own->workspace.directory, MCP_HATCHES),
             O_PATH | O_DIRECTORY | O_CLOEXEC);
    scoped_fd listener = directory < 0 ? -1 : mcp_socket_listen(directory, own->server->name, 0);
    scoped_fd dev_null = listener < 0 ? -1 : open("/dev/null", O_RDWR | O_CLOEXEC);
    if (dev_null < 0)
        return fail_errno(err, "cannot make its socket");
    struct report report;
    sandbox->streams = (const int[]){listener, dev_null, dev_null};
    int gated = run_gate(own, GATE_MS, &report, err);
    sandbox->streams = NULL;
    if (gated < 0 || (report.result != RESULT_PASS && fail_at_gate(&report, err) < 0) ||
        egress_begin(&own->egress, err) < 0)
        return -1;
    struct init_message ready = {.kind = INIT_FAILED, .text = "its sandbox ended early"};
    if (init_receive(sandbox->control, INIT_TO_SUPERVISOR, PHASE_GATE, &ready, NULL) <= 0 ||
        ready.kind != INIT_READY)
        return fail(err, "%s", ready.text);
    if (init_send(sandbox->control, INIT_GO, 0, "", -1) < 0 ||
        (own->egress.pid && epoll_ctl(channels, EPOLL_CTL_ADD, own->egress.channel,
                                      &(struct epoll_event){EPOLLIN, {.ptr = own}}) < 0))
        return fail_errno(err, "cannot start its sandbox");
    return 0;
}

int servers_start(struct instance *agent, struct error *err)
{
    if (!agent->servers)
        return 0;
    list_each (own, &agent->servers->all) {
        own->run_log = agent->run_log;
        if (start_server(own, agent->servers->channels, err) < 0)
            return fail_context(err, "mcp.%s", own->server->name);
    }
    return 0;
}

int servers_channel(const struct instance *agent)
{
    return agent->servers ? agent->servers->channels : -1;
}

bool servers_hear(struct instance *agent, struct egress_news *news)
{
    struct epoll_event ready;
    if (epoll_wait(agent->servers->channels, &ready, 1, 0) != 1)
        return false;
    struct instance *own = ready.data.ptr;
    return egress_hear(agent->sandbox.plan.arena, &own->egress, news);
}

void servers_stop(struct instance *agent, struct strings *notices)
{
    if (!agent->servers)
        return;
    list_each (own, &agent->servers->all)
        sandbox_stop(&own->sandbox, false);
    list_each (own, &agent->servers->all)
        egress_stop(agent->sandbox.plan.arena, &own->egress, notices);
    list_each (fd, &agent->servers->overlay_sockets)
        fd_close(fd);
    fd_close(&agent->servers->channels);
    (void)reset_directories(agent, false);
    agent->servers = NULL;
}
