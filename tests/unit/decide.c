#include "unit.h"

#include "base/text.h"
#include "policy/decide.h"

static const char text[] =
    "version: 1\n"
    "network: {allow: [api.test, free.test]}\n"
    "tools:\n"
    "  - {name: charge, http: POST api.test/v1/charges, risk: irreversible, action: deny}\n"
    "  - {name: export, http: GET api.test/export/**, risk: external}\n"
    "  - {name: notes, http: POST api.test/notes/*, risk: local-write}\n"
    "  - {name: destroy, command: terraform apply, action: deny}\n"
    "  - {name: status, command: git status}\n"
    "  - {name: git, command: git, action: ask}\n";

static const char *rule_for(struct arena *arena, const struct action *action)
{
    scoped_buffer content = {0};
    struct policy policy = {.root = "/work"};
    struct error err;
    buffer_puts(&content, text);
    if (policy_parse(arena, "policy", &content, &policy, &err) < 0)
        fail_msg("%s\n", err.text);
    return decide(arena, &policy, action).rule;
}

TEST(a_rule_that_holds_back_covers_every_spelling_and_one_that_allows_only_its_own)
{
    static const char *const cases[][4] = {
        {"POST", "api.test", "/v1/charges", "tools.charge"},
        {"POST", "api.test", "/v1/%63harges", "tools.charge"},
        {"POST", "api.test", "/v1/%2563harges", "tools.charge"},
        {"POST", "api.test", "//V1/Charges/", "tools.charge"},
        {"POST", "api.test", "/v1/charges;x=1", "tools.charge"},
        {"POST", "api.test", "/v1/charges.json", "tools.charge"},
        {"POST", "api.test", "/v1%2fcharges", "tools.charge"},
        {"GET", "api.test", "/v1/charges", "only-reads"},
        {"HEAD", "api.test", "/export/all", "tools.export"},
        {"WEBSOCKET", "api.test", "/export", "tools.export"},
        {"POST", "api.test", "/notes/1", "tools.notes"},
        {"POST", "api.test", "/notes/1/share", "unlisted-write"},
        {"POST", "api.test", "/notes/1%2fshare", "unlisted-write"},
        {"POST", "api.test", "/NOTES/1", "unlisted-write"},
        {"DELETE", "api.test", "/notes/1", "unlisted-write"},
        {"POST", "free.test", "/v1/charges", "network.allow"},
    };
    scoped_arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct action action = {ACTION_HTTP,
                                      cases[i][0],
                                      {.host = cases[i][1], .port = 443},
                                      cases[i][2],
                                      .only_reads = text_among(cases[i][0], "GET HEAD")};
        assert_string_equal(rule_for(&arena, &action), cases[i][3]);
    }
}

TEST(flags_hide_no_command_from_a_rule_and_pass_none_by_one)
{
    static const char *const cases[][3] = {
        {"/bin/terraform", "apply", "tools.destroy"},
        {"/bin/terraform", "-chdir=x apply -y", "tools.destroy"},
        {"/bin/terraform", "plan", "any-command"},
        {"/bin/git", "status -s", "tools.status"},
        {"/bin/git", "push status", "tools.git"},
    };
    scoped_arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct action action = {ACTION_COMMAND,
                                      .programs = strings_split(&arena, cases[i][0], " "),
                                      .words = strings_split(&arena, cases[i][1], " ")};
        assert_string_equal(rule_for(&arena, &action), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_rule_that_holds_back_covers_every_spelling_and_one_that_allows_only_its_own),
        cmocka_unit_test(flags_hide_no_command_from_a_rule_and_pass_none_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
