#include "cli/command.h"

#include "lib/text.h"

static const struct flag help_flag = {"help", NULL, NULL};

static const struct flag *find_flag(struct invocation *call, const char *word)
{
    if (text_among(word, "--help -h"))
        return &help_flag;
    struct strings names = {0};
    for (const struct flag *flag = call->command->flags; flag && flag->name; flag++) {
        strings_add(call->arena, &names, arena_printf(call->arena, "--%s", flag->name));
        if (text_equal(word, names.items[names.count - 1]) ||
            (!word[2] && text_among(arena_printf(call->arena, "%c=%s", word[1], flag->name),
                                    call->command->short_flags ?: "")))
            return flag;
    }
    if (text_nearest(word, &names))
        error_set(call->err, "unknown flag %.64s; %s", word,
                  text_suggest(call->arena, word, &names));
    else
        error_set(call->err, "unknown flag %.64s; see `stockade %s --help`", word,
                  call->command->name);
    return NULL;
}

/* Returns how many arguments the flag took. */
static int parse_flag(struct invocation *call, char **argv)
{
    const char *equals = strchr(*argv, '=');
    const char *name = arena_strndup(call->arena, *argv, strcspn(*argv, "="));
    const struct flag *flag = find_flag(call, name);
    if (!flag)
        return -1;
    if (!flag->value && equals)
        return fail(call->err, "%s takes no value; write it alone", name);
    const char *value = "";
    if (flag->value && *flag->value == '[' && !equals && (!argv[1] || *argv[1] == '-')) {
        *list_push(call->arena, &call->flags) = (struct given_flag){flag->name, value};
        return 1;
    }
    if (flag->value)
        value = equals ? equals + 1 : argv[1];
    if (flag->value && (!value || !*value || text_equal(value, "--")))
        return fail(call->err, "%s needs a value; write %s %s", name, name, flag->value);
    *list_push(call->arena, &call->flags) = (struct given_flag){flag->name, value};
    return flag->value && !equals ? 2 : 1;
}

int invocation_parse(struct invocation *call, char **argv)
{
    bool flags_ended = false;
    while (*argv) {
        int taken = 1;
        if (!flags_ended && text_equal(*argv, "--")) {
            flags_ended = call->saw_separator = true;
        } else if (!flags_ended && **argv == '-' && (*argv)[1]) {
            taken = parse_flag(call, argv);
        } else if (call->command->operands) {
            strings_add(call->arena, &call->operands, *argv);
            flags_ended |= call->command->takes_command;
        } else {
            return fail(call->err, "unexpected argument \"%.64s\"; see `stockade %s --help`", *argv,
                        call->command->name);
        }
        if (taken < 0)
            return -1;
        argv += taken;
    }
    return 0;
}

const char *flag_value(const struct invocation *call, const char *name)
{
    const char *value = NULL;
    list_each (flag, &call->flags)
        if (text_equal(flag->name, name))
            value = flag->value;
    return value;
}

bool flag_given(const struct invocation *call, const char *name)
{
    return flag_value(call, name) != NULL;
}

struct strings flag_values(const struct invocation *call, const char *name)
{
    struct strings values = {0};
    list_each (flag, &call->flags) {
        if (!text_equal(flag->name, name))
            continue;
        struct strings parts = strings_split(call->arena, flag->value, ",");
        strings_add_all(call->arena, &values, parts);
    }
    return values;
}

int flag_choice(const struct invocation *call, const char *name, const char *choices)
{
    const char *value = flag_value(call, name);
    struct strings words = strings_split(call->arena, choices, " ");
    list_each (word, &words)
        if (!value || text_equal(value, *word))
            return (int)(word - words.items);
    return fail(call->err, "unknown --%s \"%.64s\"; %s", name, value,
                text_suggest(call->arena, value, &words));
}

const char *command_usage(struct arena *arena, const struct command *command)
{
    return arena_printf(arena, "stockade %s [FLAGS]%s%s", command->name,
                        command->operands ? " " : "", command->operands ?: "");
}

const char *flag_usage(struct arena *arena, const struct flag *flag)
{
    return arena_printf(arena, "--%s%s%s", flag->name, flag->value ? " " : "", flag->value ?: "");
}
