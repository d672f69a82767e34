#include "sandbox/vm/vm.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "sandbox/vm/cpio.h"
#include "sandbox/vm/guest_config.h"
#include "sandbox/vm/shares.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

extern const char vm_image[], vm_image_end[];

enum { PROBE_BYTES_MAX = 16 << 20 };

static size_t image_size(void)
{
    return (size_t)((uintptr_t)vm_image_end - (uintptr_t)vm_image);
}

static const struct vm_problem not_built = {"this Stockade was built without microVMs",
                                            "build it with -Dmicrovm=true"};

/* The guest's kernel is a wall, so the agent must have no way to choose it. */
static int check_out_of_reach(const struct sandbox_plan *plan, const char *path, struct error *err)
{
    const struct plan_mount *mount = path ? plan_host_mount(plan, path) : NULL;
    if (path && (path_within(path, plan->policy->root) || (mount && mount->kind == MOUNT_WRITABLE)))
        return fail(err,
                    "the agent could rewrite %s; keep the guest's kernel and modules outside the "
                    "workspace and filesystem.write",
                    path);
    return 0;
}

int vm_plan(struct sandbox *sandbox, struct machine *machine, struct error *err)
{
    const struct sandbox_plan *plan = &sandbox->plan;
    const struct policy *policy = plan->policy;
    if (policy->isolation != ISOLATION_MICROVM && policy->microvm.given)
        return fail(err, "the policy's `microvm` section does nothing without `isolation: "
                         "microvm`; add that, or remove the section");
    if (policy->isolation != ISOLATION_MICROVM)
        return 0;
    if (!image_size())
        return vm_problem_fail(&not_built, err);
    if (machine_choose(plan->arena, policy, machine, err) < 0 ||
        check_out_of_reach(plan, policy->microvm.kernel, err) < 0 ||
        check_out_of_reach(plan, policy->microvm.modules, err) < 0 ||
        check_out_of_reach(plan, machine->kernel.image, err) < 0 ||
        check_out_of_reach(plan, machine->kernel.directory, err) < 0)
        return fail_context(err, "isolation: microvm");
    list_each (server, &policy->mcp)
        if (server->command.count)
            strings_add(plan->arena, &sandbox->plan.notices,
                        arena_printf(plan->arena, VM_SERVER_NOTICE, server->name));
    struct resource_limits *resources = &sandbox->resources;
    resources->by_cgroup[RESOURCE_MEMORY] = resources->by_cgroup[RESOURCE_PROCESSES] = false;
    resources->limits[RESOURCE_MEMORY] = (struct limit){machine->memory, "the guest's size"};
    resources->limits[RESOURCE_PROCESSES].source = "RLIMIT_NPROC in the guest";
    return shares_check(plan, err);
}

static bool has_one_output(void)
{
    struct stat out;
    struct stat error;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
           is_same_file(&out, &error);
}

static void add_guest_config(const struct sandbox *sandbox, const struct sandbox_probe *probe,
                             struct buffer *archive)
{
    struct utsname host = {0};
    uname(&host);
    struct guest_config config = {.sandbox = *sandbox,
                                  .policy = *sandbox->plan.policy,
                                  .probe = probe->command,
                                  .hostname = host.nodename,
                                  .umask = umask(0),
                                  .one_output = has_one_output()};
    umask(config.umask);
    getrlimit(RLIMIT_NOFILE, &config.files);
    config.sandbox.plan = shares_for_guest(&sandbox->plan);
    list_each (server, &config.policy.mcp)
        if (server->command.count)
            strings_add(sandbox->plan.arena, &config.servers, server->name);
    scoped_buffer text = {0};
    guest_config_write(&config, &text);
    cpio_add(archive, GUEST_CONFIG, S_IFREG | 0600, text.data, text.length);
}

/* Kept in memory only, since the guest's config holds the command's environment. */
static int make_initramfs(const struct sandbox *sandbox, const struct machine *machine,
                          const struct sandbox_probe *probe, struct error *err)
{
    struct arena *arena = sandbox->plan.arena;
    scoped_buffer archive = {0};
    scoped_buffer program = {0};
    if (kernel_add_modules(arena, &machine->kernel, path_join(arena, state_directory(arena), "vm"),
                           &archive, err) < 0)
        return -1;
    if (file_read(AT_FDCWD, arena_printf(arena, "/proc/self/fd/%d", probe->program),
                  PROBE_BYTES_MAX, &program) < 0)
        return fail_errno(err, "cannot read the probe");
    cpio_add(&archive, GUEST_PROBE, S_IFREG | 0755, program.data, program.length);
    cpio_add(&archive, "init", S_IFREG | 0700, vm_image, image_size());
    add_guest_config(sandbox, probe, &archive);
    cpio_end(&archive);
    scoped_fd fd = memfd_create("stockade-initramfs", MFD_CLOEXEC);
    if (fd < 0 || write_all(fd, archive.data, archive.length) < 0)
        return fail_errno(err, "cannot make the guest's initramfs");
    return fd_take(&fd);
}

int vm_start(struct sandbox *sandbox, const struct machine *machine,
             const struct sandbox_probe *probe, struct error *err)
{
    struct arena *arena = sandbox->plan.arena;
    scoped_fd initramfs = make_initramfs(sandbox, machine, probe, err);
    if (initramfs < 0)
        return -1;
    /* See relay.c for what it is given in place of a probe. */
    struct sandbox_probe launch = *probe;
    launch.program = initramfs;
    launch.command = (struct strings){0};
    const char *ports = "ports";
    list_each (port, &sandbox->plan.policy->network.publish)
        ports = arena_printf(arena, "%s,%u", ports, port->inside);
    strings_add(arena, &launch.command, ports);
    strings_add(arena, &launch.command, has_one_output() ? "one-output" : "two-outputs");
    struct strings qemu = machine_command(arena, machine);
    strings_add_all(arena, &launch.command, qemu);

    struct sandbox outer = *sandbox;
    outer.plan = shares_for_qemu(&sandbox->plan);
    outer.directory = "/";
    outer.resources.limits[RESOURCE_MEMORY].amount =
        outer.resources.limits[RESOURCE_PROCESSES].amount = 0;
    outer.init = (struct sandbox_program){vm_image, image_size()};
    plan_add(&outer.plan, MOUNT_READ_ONLY, VM_KERNEL, machine->kernel.image, "");
    if (!machine->emulated)
        plan_add(&outer.plan, MOUNT_DEVICE, KVM_DEVICE, KVM_DEVICE, "");
    int result = sandbox_start(&outer, &launch, err);
    sandbox->pid = outer.pid;
    sandbox->control = outer.control;
    sandbox->resources.cgroup = outer.resources.cgroup;
    return result;
}

void vm_print(const struct sandbox *sandbox, const struct machine *machine, struct buffer *out)
{
    struct arena *arena = sandbox->plan.arena;
    buffer_printf(out,
                  "MicroVM\n"
                  "  %s, %s, inside the restrictions below; and those again in the guest\n"
                  "  Linux %s, from %s, with %zu modules\n"
                  "  %s of memory, %u processors; no network device\n",
                  text_safe(arena, machine->qemu), machine->emulated ? "emulating" : "with KVM",
                  text_safe(arena, machine->kernel.release),
                  text_safe(arena, machine->kernel.image), machine->kernel.modules.count,
                  format_size(arena, machine->memory), machine->processors);
}

static struct diagnosis works(const char *id, const char *detail)
{
    return (struct diagnosis){id, DIAGNOSIS_OK, detail, ""};
}

static struct diagnosis lacks(struct arena *arena, const struct policy *policy, const char *id,
                              const struct vm_problem *problem)
{
    if (policy->isolation == ISOLATION_MICROVM)
        return (struct diagnosis){id, DIAGNOSIS_MISSING, problem->cause, problem->fix};
    return (struct diagnosis){id, DIAGNOSIS_WEAKER,
                              arena_printf(arena, "only for microVMs: %s", problem->cause),
                              problem->fix};
}

static struct diagnosis examine_qemu(struct arena *arena, const struct policy *policy)
{
    struct vm_problem problem;
    const char *path;
    if (machine_find_qemu(arena, &path, &problem) < 0)
        return lacks(arena, policy, "qemu", &problem);
    return works("qemu", path);
}

static struct diagnosis examine_kernel(struct arena *arena, const struct policy *policy)
{
    struct vm_problem problem;
    struct kernel kernel;
    if (kernel_search(arena, policy->root, &policy->microvm, "", policy_has_network(policy),
                      &kernel, &problem) < 0)
        return lacks(arena, policy, "vm-kernel", &problem);
    return works("vm-kernel",
                 arena_printf(arena, "Linux %s, from %s", kernel.release, kernel.image));
}

static struct diagnosis examine_kvm(struct arena *arena, const struct policy *policy)
{
    struct vm_problem problem;
    if (policy->microvm.emulate)
        return (struct diagnosis){"kvm", DIAGNOSIS_WEAKER, "the policy asks for emulation",
                                  "on a machine with KVM, remove microvm.emulate"};
    if (machine_check_kvm(&problem) < 0)
        return lacks(arena, policy, "kvm", &problem);
    return works("kvm", KVM_DEVICE " may be opened");
}

void vm_examine(struct arena *arena, const struct policy *policy, struct diagnoses *all)
{
    if (!image_size()) {
        *list_push(arena, all) = lacks(arena, policy, "qemu", &not_built);
        return;
    }
    *list_push(arena, all) = examine_qemu(arena, policy);
    *list_push(arena, all) = examine_kernel(arena, policy);
    *list_push(arena, all) = examine_kvm(arena, policy);
}
