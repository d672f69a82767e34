#include "run/run.h"

struct gate {
    struct enclosure *enclosure;
    bool refused; /* the kernel would not start the sandbox */
};

static pid_t start(const struct launcher *launcher, const struct launch *launch, struct error *err)
{
    struct gate *gate = launcher->context;
    gate->refused = sandbox_start(&gate->enclosure->sandbox, launch, err) < 0;
    return gate->refused ? -1
                         : 0; /* its init goes on after the probe, so the check does not wait */
}

int run_gate(struct enclosure *enclosure, uint64_t timeout, struct report *report,
             struct error *err)
{
    const struct plan *plan = &enclosure->sandbox.plan;
    struct gate gate = {.enclosure = enclosure};
    struct launcher launcher = enclosure_launcher(enclosure);
    launcher.start = start;
    launcher.context = &gate;
    launcher.single = true;
    struct check_options options = {.timeout = timeout};
    for (enum check check = 0; check < CHECK_COUNT; check++)
        options.selected.has[check] = true;
    if (check_sandbox(plan->arena, plan->policy, &launcher, &options, report, err) < 0)
        return gate.refused ? enclosure_advise(plan->arena, err) : -1;
    enclosure_insist(plan->policy, report);
    return report->problem ? enclosure_failure(enclosure, err) : 0;
}

void run_abandon(struct enclosure *enclosure)
{
    sandbox_stop(&enclosure->sandbox, false);
    workspace_abandon(&enclosure->workspace);
}

int run_command_inside(struct enclosure *enclosure, struct strings *notices, struct error *err)
{
    if (workspace_start(&enclosure->workspace, err) < 0) {
        run_abandon(enclosure);
        return -1;
    }
    int status = supervise(enclosure, notices, err);
    /* After a clean end only init is left, and the kernel can take its mounts apart meanwhile. */
    if (status < 0)
        sandbox_stop(&enclosure->sandbox, false);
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
