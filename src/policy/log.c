#include "policy/log.h"

const char *const log_forward_names[] = {"none", "journal", "syslog", NULL};

static int read_forward(struct reader *reader, const struct node *node, void *field)
{
    int choice = read_choice(reader, node, log_forward_names);
    *(enum log_forward *)field = (enum log_forward)choice;
    return choice < 0 ? -1 : 0;
}

static void grant_forward(const struct grant_walk *walk, const void *field)
{
    enum log_forward forward = *(const enum log_forward *)field;
    if (forward != FORWARD_NONE)
        grant_add(walk, log_forward_names[forward]);
}

const struct policy_key log_keys[] = {
    KEY("output", read_opposite, offsetof(struct log_policy, no_output), &form_flag,
        GRANTS(GRANT_NO_OUTPUT, grant_if_set), DRILL_KEEP,
        "Whether the command's output is recorded. The default is true."),
    KEY("forward", read_forward, offsetof(struct log_policy, forward), ONE_OF(log_forward_names),
        GRANTS(RESTRICT_FORWARD, grant_forward), DRILL_DROP,
        "Also sends each event to this machine's journal or syslog, as it happens."),
    END_OF_KEYS,
};

int read_log(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, log_keys, field);
}
