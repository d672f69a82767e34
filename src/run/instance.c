#include "run/instance.h"

#include "lib/file.h"
#include "lib/mock_server.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "policy/host_command.h"
#include "proto/pid1.h"
#include "run/run_log.h"
#include "run/servers.h"
#include "run/streams.h"
#include "sandbox/doctor.h"

#include <poll.h>
#include <sys/stat.h>

enum { BOOT_MS = 10000, EMULATED_BOOT_MS = 90000 };

/* The variable can be inherited unawares, and it makes the whole run a simulation. */
static void announce_mock_server(struct sandbox_plan *plan)
{
    const struct mock_settings mock = mock_settings_inherited();
    if (!mock.socket || !policy_needs_gateway(plan->policy))
        return;
    strings_add(plan->arena, &plan->notices,
                arena_printf(plan->arena,
                             MOCK_SERVER_VARIABLE
                             " is set, so this run is a simulation: %s answers "
                             "for every host%s. Unset it for a real run",
                             mock.socket, mock.models_are_live ? " except the model hosts" : ""));
}

static void choose_limits(struct sandbox *sandbox)
{
    struct sandbox_plan *plan = &sandbox->plan;
    const struct limits_policy *limits = &plan->policy->limits;
    struct cgroup_parent parent = {0};
    if (limits->memory || limits->processes || limits->cpu)
        parent = cgroup_parent_get(plan->arena);
    if (parent.problem)
        plan_notify(plan, "%s, so the limits are enforced without a cgroup", parent.problem);
    resource_limits_choose(limits, &parent, plan->policy->workspace.mode == WORKSPACE_STAGED,
                           &sandbox->resources);
}

/* Adds the doctor's advice to a failure of set-up. Returns -1. */
static int instance_advise(struct arena *arena, struct error *err)
{
    struct diagnoses diagnoses = doctor_examine(arena);
    const char *cause = arena_strdup(arena, err->text);
    list_each (diagnosis, &diagnoses)
        if (diagnosis->state == DIAGNOSIS_MISSING)
            return fail(err, "%s. Cause: %s. Fix: %s", cause, diagnosis->detail, diagnosis->fix);
    return fail(err, "%s (`stockade run --dry-run` prints the plan)", cause);
}

int instance_open(struct arena *arena, const struct instance_request *request,
                  struct instance *instance, struct error *err)
{
    const struct policy *policy = request->policy;
    struct sandbox *sandbox = &instance->sandbox;
    struct sandbox_account account;
    const char *here = request->directory ?: path_resolve(arena, ".");
    *instance = (struct instance){
        .resumed = request->resume != NULL,
        .follows = request->follows,
        .unattended = request->unattended,
        .keep_host = request->keep_host,
        .egress = {.channel = -1, .inside = -1, .tally = -1},
        .sandbox = {.command = request->command,
                    .control = -1,
                    .directory = path_within(here, policy->root) ? here : policy->root}};
    if (plan_check_workspace(arena, policy->root, err) < 0 ||
        (request->command.count && host_commands_check(arena, policy, err) < 0) ||
        account_choose(policy->root, request->user, &account, err) < 0 ||
        (request->command.count && streams_examine(&sandbox->terminals, err) < 0))
        return -1;
    const struct workspace_request wanted = {
        .policy = policy,
        .command = request->command.count ? redact_command(arena, &request->command)
                                          : strings_split(arena, "stockade check", " "),
        .resume = request->resume,
        .session = request->session,
        .uid = account.owner_uid,
        .gid = account.owner_gid,
        .inside_uid = account.uid,
        .inside_gid = account.gid,
        .progress = request->progress,
        .dry = request->dry,
    };
    if (workspace_open(arena, &wanted, &instance->workspace, err) < 0)
        return err->code == EPERM ? instance_advise(arena, err) : -1;
    if (plan_make(arena, policy, &account, &instance->workspace, &sandbox->plan, err) < 0) {
        workspace_abandon(&instance->workspace);
        return -1;
    }
    announce_mock_server(&sandbox->plan);
    choose_limits(sandbox);
    if (servers_plan(instance, request->dry, err) == 0 &&
        vm_plan(sandbox, &instance->machine, err) == 0)
        return 0;
    workspace_abandon(&instance->workspace);
    return -1;
}

int instance_start(struct instance *instance, const struct launch *launch, struct error *err)
{
    const struct sandbox_probe probe = {
        .command = launch->command,
        .program = launch->probe,
        .streams = {launch->streams[0], launch->streams[1], launch->streams[2]},
        .terminal = launch->terminal,
    };
    const struct sandbox_plan *plan = &instance->sandbox.plan;
    const struct egress_request request = {
        .policy = plan->policy,
        .server = instance->server ? instance->server->name : NULL,
        .run = instance->workspace.id,
        .directory = instance->workspace.directory,
        .placeholders = plan->placeholders,
        .secrets = instance->run_log ? instance->run_log->secrets : NULL};
    if (egress_start(plan->arena, &request, &instance->egress, err) < 0)
        return -1;
    scoped_fd inside = fd_take(&instance->egress.inside);
    instance->sandbox.listeners = plan_listeners(plan, inside);
    if (instance->machine.qemu)
        return vm_start(&instance->sandbox, &instance->machine, &probe, err);
    if (sandbox_start(&instance->sandbox, &probe, err) < 0)
        return instance_advise(plan->arena, err);
    return 0;
}

static void describe_machine(const struct sandbox *sandbox, const struct machine *machine,
                             struct launcher *launcher)
{
    struct arena *arena = sandbox->plan.arena;
    launcher->name = machine->emulated ? "the built-in microVM (QEMU, emulated)"
                                       : "the built-in microVM (QEMU, KVM)";
    launcher->boots_ms = machine->emulated ? EMULATED_BOOT_MS : BOOT_MS;
    launcher->limits[RESOURCE_MEMORY] = sandbox->resources.limits[RESOURCE_MEMORY];
    launcher->limits[RESOURCE_CPU] =
        (struct limit){machine->processors * 1000ULL, "the guest's size"};
    const struct limit *cpu = &sandbox->resources.limits[RESOURCE_CPU];
    if (sandbox->resources.by_cgroup[RESOURCE_CPU])
        limit_tighten(&launcher->limits[RESOURCE_CPU], cpu->amount, cpu->source);
    list_each (server, &sandbox->plan.policy->mcp)
        if (server->command.count)
            *list_push(arena, &launcher->gaps) =
                (struct gap){"mcp-server", arena_printf(arena, VM_SERVER_NOTICE, server->name)};
    if (machine->emulated)
        *list_push(arena, &launcher->gaps) = (struct gap){
            "emulation", "The microVM is emulated, without KVM. QEMU does not count its emulator "
                         "as a security boundary; the namespace sandbox around it still stands."};
    *list_push(arena, &launcher->gaps) =
        (struct gap){"outer-sandbox",
                     "The probe ran in the guest. The namespace sandbox around QEMU is built by "
                     "the code that `isolation: namespaces` proves, but was not itself tried."};
}

struct launcher instance_launcher(const struct instance *instance)
{
    const struct sandbox_plan *plan = &instance->sandbox.plan;
    const struct resource_limits *resources = &instance->sandbox.resources;
    struct launcher launcher = {.name = "the built-in sandbox",
                                .by_descriptor = true,
                                .never_kills = true,
                                .staged = instance->workspace.staged,
                                .copy = instance->workspace.copy,
                                .shown = plan->shown,
                                .masked = plan->masked,
                                .tally = policy_has_network(plan->policy) ? &instance->egress.tally
                                                                          : NULL};
    /* The gate measures memory and processes for itself. These three do not show from inside. */
    launcher.limits[RESOURCE_DISK] = resources->limits[RESOURCE_DISK];
    launcher.limits[RESOURCE_TIME] = resources->limits[RESOURCE_TIME];
    if (resources->pins_processors &&
        resources->limits[RESOURCE_CPU].amount >= (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) * 1000)
        launcher.limits[RESOURCE_CPU] =
            (struct limit){resources->limits[RESOURCE_CPU].amount, "the machine's size"};
    if (instance->machine.qemu) {
        describe_machine(&instance->sandbox, &instance->machine, &launcher);
    } else if (resource_limits_watched_memory(resources)) {
        launcher.limits[RESOURCE_MEMORY] = resources->limits[RESOURCE_MEMORY];
        launcher.loopholes[RESOURCE_MEMORY] =
            "a burst between two measurements, or shared memory that no process maps, gets past "
            "it; only a cgroup or a virtual machine is exact";
    }
    if (plan->policy->network.unlisted == UNLISTED_READ)
        *list_push(plan->arena, &launcher.gaps) = (struct gap){
            "open-reads", "`network.unlisted: read` grants reads of any public host, and a URL or "
                          "a name can carry data out. The network's checks cover the rest."};
    if (plan->policy->nesting)
        *list_push(plan->arena, &launcher.gaps) =
            (struct gap){"nesting", "`nesting: true` leaves Landlock's file rules off, and allows "
                                    "user namespaces and mounts."};
    if (plan->policy->limits.disk &&
        (plan->policy->filesystem.write.count || plan->policy->filesystem.keep.count)) {
        launcher.loopholes[RESOURCE_DISK] =
            "under filesystem.write and filesystem.keep it bounds each file, not their sum";
        *list_push(plan->arena, &launcher.gaps) =
            (struct gap){"disk", "Under filesystem.write and filesystem.keep, limits.disk bounds "
                                 "each file, not their sum."};
    }
    return launcher;
}

void instance_insist(const struct policy *policy, struct report *report)
{
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        struct verdict *verdict = &report->verdicts[check];
        if (catalogue[check].built_in_blocks && verdict->status == STATUS_WARN &&
            verdict->observed == OBSERVED_OPEN && !verdict->allowed &&
            !(check == HOST_USER_NAMESPACES && policy->nesting)) {
            verdict->required = true;
            verdict->status = STATUS_FAIL;
            report->result = RESULT_FAIL;
        }
    }
}

void instance_hold_signals(sigset_t *before)
{
    static const int ending[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT(ending); i++)
        sigaddset(&held, ending[i]);
    sigprocmask(SIG_BLOCK, &held, before);
}

int instance_failure(struct instance *instance, struct error *err)
{
    const struct sandbox *sandbox = &instance->sandbox;
    struct init_message message;
    if (egress_failure(&instance->egress, err) < 0)
        return -1;
    while (sandbox->pid && poll(&(struct pollfd){sandbox->control, POLLIN, 0}, 1, 0) > 0 &&
           init_receive(sandbox->control, INIT_TO_SUPERVISOR, PHASE_GATE, &message, NULL) > 0) {
        if (message.kind == INIT_FAILED) {
            error_set(err, "%s", message.text);
            return instance_advise(sandbox->plan.arena, err);
        }
    }
    return 0;
}

void instance_print(const struct instance *instance, struct buffer *out)
{
    const struct sandbox *sandbox = &instance->sandbox;
    const struct sandbox_plan *plan = &sandbox->plan;
    if (instance->machine.qemu)
        vm_print(sandbox, &instance->machine, out);
    buffer_printf(
        out,
        "Isolation\n  user, mount, PID, network, IPC, UTS and cgroup namespaces; loopback only\n"
        "  uid %u, gid %u; no capabilities, no new privileges, no inherited descriptors or "
        "keyring\n"
        "  seccomp filter; %s\n",
        plan->account.uid, plan->account.gid,
        plan->policy->nesting ? "nesting allowed, so Landlock's file rules are off" : "Landlock");
    plan_print(plan, out);
    buffer_puts(out, "Limits\n");
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const struct limit *limit = &sandbox->resources.limits[resource];
        buffer_printf(out, "  %-10s %s\n", resource_names[resource],
                      limit->amount
                          ? arena_printf(plan->arena, "%s, by %s",
                                         limit_format(plan->arena, resource, limit->amount),
                                         limit->source)
                          : "none");
    }
    servers_print(instance, out);
}
