#include "policy/microvm.h"

int read_microvm(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"emulate", read_bool, offsetof(struct microvm_policy, emulate), false},
        {"kernel", read_path, offsetof(struct microvm_policy, kernel), false},
        {"modules", read_path, offsetof(struct microvm_policy, modules), false},
        {0},
    };
    struct microvm_policy *microvm = field;
    microvm->given = true;
    if (read_map(reader, node, keys, microvm) < 0)
        return -1;
    if (microvm->modules && !microvm->kernel)
        return fail_at(reader, node, "modules belong to one kernel; name it with `kernel`");
    return 0;
}
