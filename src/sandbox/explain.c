/* Why something died or failed in the sandbox, where the program's own message cannot say. */
#include "lib/text.h"
#include "proto/pid1.h"
#include "sandbox/sandbox.h"

void sandbox_explain(const struct sandbox *sandbox, bool has_notes, struct strings *notices)
{
    struct arena *arena = sandbox->plan.arena;
    struct init_message message;
    struct init_notes notes = {0};
    if (has_notes && sandbox->pid &&
        init_receive(sandbox->control, INIT_TO_SUPERVISOR, PHASE_RUN, &message, NULL) > 0 &&
        message.kind == INIT_NOTES)
        memcpy(&notes, message.text, sizeof notes);
    resource_limits_explain(arena, &sandbox->resources, notes.memory_kills, notices);
    if (*notes.program_32_bit)
        strings_add(
            arena, notices,
            arena_printf(arena,
                         "%.*s is a 32-bit program, whose system calls the sandbox refuses; "
                         "use a 64-bit build, or run it under qemu-user",
                         (int)sizeof notes.program_32_bit, notes.program_32_bit));
    if (notes.wanted_root)
        strings_add(arena, notices,
                    "sudo and similar programs cannot work in the sandbox, which has no root; "
                    "install system packages outside it, and they will be visible inside");
    if (notes.wanted_engine && !sandbox->plan.policy->nesting)
        strings_add(
            arena, notices,
            "the sandbox has no container engine, since an engine's socket gives control of "
            "the host; start the containers outside, and list their ports under "
            "network.allow");
}
