#include "policy/log.h"

static int read_output(struct reader *reader, const struct node *node, void *field)
{
    bool wanted;
    if (read_bool(reader, node, &wanted) < 0)
        return -1;
    *(bool *)field = !wanted;
    return 0;
}

int read_log(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"output", read_output, offsetof(struct log_policy, no_output), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}
