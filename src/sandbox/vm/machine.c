#include "sandbox/vm/machine.h"

#include "lib/path.h"
#include "lib/units.h"
#include "sandbox/vm/guest_config.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#define MEBIBYTE (1ULL << 20)
#define MEMORY_MIN (256 * MEBIBYTE)
#define DEFAULT_MEMORY (4096 * MEBIBYTE)
enum { DEFAULT_PROCESSORS = 4, PROCESSORS_MAX = 64 };

#ifdef __x86_64__
#define SUPPORTED true
#define read_ticks __builtin_ia32_rdtsc
#else
#define SUPPORTED false
#define read_ticks() 0
#endif

#define OR_EMULATE                                                                   \
    "or accept a far slower machine, whose isolation QEMU does not vouch for, with " \
    "`microvm: {emulate: true}`"

int machine_find_qemu(struct arena *arena, const char **path, struct vm_problem *problem)
{
    if (!SUPPORTED)
        return vm_problem_set(problem, "microVMs are supported only on x86-64",
                              "use `isolation: namespaces`");
    const char *found = path_find_program(arena, "qemu-system-x86_64", SYSTEM_PATH);
    if (!found)
        return vm_problem_set(
            problem, "QEMU is not installed",
            "install qemu-system-x86 (Debian, Ubuntu, Fedora and Arch all call it that)");
    *path = path_resolve(arena, found);
    return 0;
}

/* The device is not opened here. QEMU opens it, inside its sandbox. */
int machine_check_kvm(struct vm_problem *problem)
{
    if (access(KVM_DEVICE, R_OK | W_OK) == 0)
        return 0;
    if (errno == ENOENT)
        return vm_problem_set(problem, "there is no " KVM_DEVICE,
                              "turn on virtualisation (nested, in a VM), " OR_EMULATE);
    return vm_problem_set(problem, "you may not open " KVM_DEVICE,
                          "join its group (usually kvm), " OR_EMULATE);
}

static int choose_size(struct arena *arena, const struct limits_policy *limits,
                       struct machine *machine, struct error *err)
{
    struct sysinfo host = {0};
    cpu_set_t set;
    sysinfo(&host);
    uint64_t have = (uint64_t)host.totalram * host.mem_unit;
    uint64_t memory = limits->memory ? MIN(limits->memory, have) : MIN(DEFAULT_MEMORY, have / 2);
    if (memory < MEMORY_MIN)
        return fail(err,
                    "a microVM's kernel and command share its memory, and %s is too little; "
                    "set limits.memory to 256MiB or more",
                    format_size(arena, memory));
    machine->memory = memory / (2 * MEBIBYTE) * (2 * MEBIBYTE);
    uint64_t usable = sched_getaffinity(0, sizeof set, &set) == 0 ? (uint64_t)CPU_COUNT(&set) : 1;
    uint64_t wanted = limits->cpu ? MAX(limits->cpu / 1000, 1) : DEFAULT_PROCESSORS;
    machine->processors = (unsigned)MIN(MIN(wanted, usable), PROCESSORS_MAX);
    return 0;
}

int machine_choose(struct arena *arena, const struct policy *policy, struct machine *machine,
                   struct error *err)
{
    machine->emulated = policy->microvm.emulate;
    struct vm_problem problem;
    if (machine_find_qemu(arena, &machine->qemu, &problem) < 0 ||
        (!machine->emulated && machine_check_kvm(&problem) < 0))
        return vm_problem_fail(&problem, err);
    if (kernel_find(arena, policy->root, &policy->microvm, "", policy_has_network(policy),
                    &machine->kernel, err) < 0)
        return -1;
    return choose_size(arena, &policy->limits, machine, err);
}

struct moment {
    uint64_t ticks, nanoseconds;
};

/* The tightest of several readings, in case this process is preempted in the middle of one. */
static struct moment read_moment(void)
{
    struct moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        struct timespec now;
        uint64_t before = read_ticks();
        clock_gettime(CLOCK_MONOTONIC, &now);
        uint64_t width = read_ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct moment){before + width / 2,
                                   (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
        }
    }
    return best;
}

/* An emulated guest reads the host's own counter, and has nothing steady to measure it against. */
static uint64_t tick_kilohertz(void)
{
    struct moment first = read_moment();
    usleep(5000);
    struct moment second = read_moment();
    return (uint64_t)(1e6 * (double)(second.ticks - first.ticks) /
                      (double)(second.nanoseconds - first.nanoseconds));
}

/* The devices: the link, two shares, a clock, and a serial port for the kernel's messages. */
struct strings machine_command(struct arena *arena, const struct machine *machine)
{
    static const char share[] = "local,security_model=none,multidevs=remap";
    struct strings argv = strings_split(
        arena,
        arena_printf(
            arena,
            "qemu -nodefaults -no-user-config -display none -no-reboot -nic none -serial stdio "
            "-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny "
            "-machine microvm,rtc=on,dump-guest-core=off,mem-merge=off %s -smp %u -m %" PRIu64 " "
            "-chardev socket,id=link,fd=%d -device virtio-serial-device,max_ports=2 "
            "-device virtserialport,chardev=link,nr=1 "
            "-fsdev %s,id=system,readonly=on,path=" SHARE_SYSTEM " "
            "-device virtio-9p-device,fsdev=system,mount_tag=system "
            "-fsdev %s,id=files,path=" SHARE_FILES " "
            "-device virtio-9p-device,fsdev=files,mount_tag=files "
            "-kernel " VM_KERNEL " -initrd /proc/self/fd/%d -append",
            machine->emulated ? "-accel tcg -cpu max,la57=off" : "-accel kvm -cpu host,-vmx,-svm",
            machine->processors, (uint64_t)(machine->memory / MEBIBYTE), QEMU_FD_LINK, share, share,
            QEMU_FD_INITRAMFS),
        " ");
    argv.items[0] = machine->qemu;
    const char *clock =
        machine->emulated
            ? arena_printf(arena, " tsc=reliable tsc_early_khz=%" PRIu64, tick_kilohertz())
            : "";
    strings_add(
        arena, &argv,
        arena_printf(arena,
                     "console=ttyS0 quiet loglevel=3 oops=panic panic=-1 reboot=t no_timer_check "
                     "cryptomgr.notests rcupdate.rcu_expedited=1%s",
                     clock));
    return argv;
}
