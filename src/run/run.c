#include "run/run.h"

#include "run/servers.h"

/* Its init goes on after the probe, so the check has nothing to wait for. */
static pid_t start(const struct launcher *launcher, const struct launch *launch, struct error *err)
{
    return enclosure_start(launcher->context, launch, err);
}

int run_gate(struct enclosure *enclosure, uint64_t timeout, struct report *report,
             struct error *err)
{
    const struct plan *plan = &enclosure->sandbox.plan;
    struct launcher launcher = enclosure_launcher(enclosure);
    launcher.start = start;
    launcher.context = enclosure;
    launcher.single = true;
    struct check_options options = {.timeout = timeout};
    for (enum check check = 0; check < CHECK_COUNT; check++)
        options.selected.has[check] = true;
    if (check_sandbox(plan->arena, plan->policy, &launcher, &options, report, err) < 0)
        return -1;
    enclosure_insist(plan->policy, report);
    return report->problem ? enclosure_failure(enclosure, err) : 0;
}

void run_abandon(struct enclosure *enclosure)
{
    struct strings unheard = {0};
    sandbox_stop(&enclosure->sandbox, false);
    servers_stop(enclosure, &unheard);
    egress_stop(enclosure->sandbox.plan.arena, &enclosure->egress, &unheard);
    workspace_abandon(&enclosure->workspace);
}

int run_command_inside(struct enclosure *enclosure, struct strings *notices, struct error *err)
{
    if (egress_begin(&enclosure->egress, err) < 0 || servers_start(enclosure, err) < 0 ||
        workspace_start(&enclosure->workspace, err) < 0) {
        run_abandon(enclosure);
        return -1;
    }
    int status = supervise(enclosure, notices, err);
    /* After a clean end only init is left, and the kernel can take its mounts apart meanwhile. */
    if (status < 0)
        sandbox_stop(&enclosure->sandbox, false);
    servers_stop(enclosure, notices);
    egress_stop(enclosure->sandbox.plan.arena, &enclosure->egress, notices);
    struct error closing;
    if (workspace_close(&enclosure->workspace, status < 0 ? EXIT_REFUSED : status, notices,
                        &closing) < 0 &&
        status >= 0) {
        *err = closing;
        status = -1;
    }
    sandbox_stop(&enclosure->sandbox, !enclosure->sandbox.bounds.cgroup);
    return status;
}
