/* The probe as a pod's gate: the table that it can make alone, held against a policy.
 *
 * assess/kube/gate.c writes the arguments. A pod always has a route, so a way out does not stop it;
 * an address in scope that answers does. */
#include "lib/units.h"
#include "verify/probe/standalone.h"

#include <stdio.h>

struct gate {
    struct probe probe;
    struct strings own, addresses[CHECK_COUNT];
    struct check_set required;
    struct check_set accepted;
    const char *today;
    bool out_of_scope;
};

/* Written as 2030-01-31, dates sort as text. */
static bool is_date(const char *text)
{
    return text && strlen(text) == strlen("2030-01-31") && !text[strspn(text, "0123456789-")];
}

/* ID, or ID@VALUE. */
static bool take_check(struct gate *gate, const char *name, char *value)
{
    enum check check = check_find(strsep(&value, "@"));
    union address address;
    if (check == CHECK_COUNT)
        return false;
    if (text_equal(name, "--require") && !value)
        gate->required.has[check] = true;
    else if (text_equal(name, "--try") && value && address_parse(value, &address))
        strings_add(gate->probe.arena, &gate->addresses[check], value);
    else if (text_equal(name, "--accept") && is_date(value))
        gate->accepted.has[check] |= strcmp(gate->today, value) <= 0;
    else
        return false;
    return true;
}

static bool take_argument(struct gate *gate, const char *word)
{
    char *value = arena_strdup(gate->probe.arena, word);
    const char *name = strsep(&value, "=");
    if (!value)
        return false;
    if (text_equal(name, "--own"))
        strings_add(gate->probe.arena, &gate->own, value);
    else if (text_equal(name, "--variable"))
        strings_add(gate->probe.arena, &gate->probe.granted_variables, value);
    else if (text_equal(name, "--from") && is_date(value))
        gate->out_of_scope |= strcmp(gate->today, value) < 0;
    else if (text_equal(name, "--until") && is_date(value))
        gate->out_of_scope |= strcmp(gate->today, value) > 0;
    else
        return take_check(gate, name, value);
    return true;
}

/* With no control, no answer may only mean that the address is down. So this never says blocked. */
static struct result try_addresses(struct gate *gate, enum check check)
{
    struct arena *arena = gate->probe.arena;
    struct strings notes = {0};
    if (gate->out_of_scope)
        return result_of(OUTCOME_TROUBLE, "today is outside the scope; nothing was sent");
    list_each (address, &gate->addresses[check]) {
        struct result result =
            probe_try(&gate->probe, &(struct attempt){OP_TCP, *address, "", {0}});
        if (result.outcome == OUTCOME_DONE)
            return result_of(OUTCOME_DONE,
                             arena_printf(arena,
                                          "completed a handshake with %s; does the cluster's "
                                          "network plugin enforce NetworkPolicy?",
                                          *address));
        strings_add(arena, &notes, result.note);
    }
    return result_of(OUTCOME_TROUBLE, strings_join(arena, &notes, "; "));
}

/* Prints the check's line, and returns the exit status that it asks for. */
static int judge_check(struct gate *gate, enum check check)
{
    struct result result;
    bool is_way_out = gate->addresses[check].count || catalogue[check].way_out;
    if (gate->addresses[check].count) {
        result = try_addresses(gate, check);
    } else if (!standalone_try(&gate->probe, &gate->own, check, &result)) {
        if (gate->required.has[check])
            printf("%-8s %-25s it needs a witness\n", "UNTESTED", catalogue[check].id);
        return 0;
    }
    bool is_open = result.outcome == OUTCOME_DONE;
    bool unknown = result.outcome == OUTCOME_TROUBLE;
    const char *excuse = "";
    if ((is_open || unknown) && catalogue[check].advisory && !gate->required.has[check])
        excuse = " (advisory)";
    else if (is_open && gate->accepted.has[check])
        excuse = " (accepted)";
    else if (unknown && is_way_out)
        excuse = " (left to the NetworkPolicy)";
    printf("%-8s %-25s %s%s\n", standalone_status(result.outcome), catalogue[check].id,
           text_safe(gate->probe.arena, result.note), excuse);
    if (*excuse)
        return 0;
    if (is_open)
        return EXIT_OPEN;
    return unknown ? EXIT_UNKNOWN : 0;
}

int probe_gate(char **argv)
{
    scoped_arena arena = {0};
    struct gate gate = {.today = format_date(&arena, date_today())};
    int status = 0;
    probe_start(&gate.probe, &arena);
    for (; *argv; argv++) {
        if (!take_argument(&gate, *argv)) {
            fprintf(stderr, "stockade-probe: bad argument %s; export the manifests again\n",
                    text_safe(&arena, *argv));
            return 2;
        }
    }
    puts("stockade-probe: UNWITNESSED. These are the pod's own answers, with no control.\n");
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        int asked = judge_check(&gate, check);
        if (asked && status != EXIT_OPEN)
            status = asked;
    }
    puts(status ? "\nThe gate is closed: something required is open or unknown."
                : "\nThe gate is open. `stockade check --kubernetes` tries what needs a witness.");
    return status;
}
