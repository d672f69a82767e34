#include "audit/query.h"

#include "audit/format.h"
#include "lib/json.h"
#include "lib/text.h"

/* What judging the signatures needs to learn from the lines. */
struct signed_lines {
    struct arena *arena;
    struct seal_signatures signatures;
    const char *user; /* who started the run */
};

static void note_signed(struct signed_lines *lines, const json_t *event)
{
    if (!lines->user && field_is(event, "event", "start"))
        lines->user = arena_strdup(lines->arena, field_text(event, "user"));
    list_each (each, &lines->signatures.all)
        each->is_in_log |= field_is(event, "hash", each->seal.hash);
}

/* `signed_lines` may be NULL. */
static struct audit_verdict verify(struct audit_reader *reader,
                                   const struct audit_expectation *expected,
                                   struct signed_lines *signed_lines)
{
    bool foreign = false;
    bool hash_found = !expected->hash;
    for (const json_t *event; (event = audit_next(reader));) {
        foreign |= !field_is(event, "run", expected->run);
        hash_found = hash_found || text_after(field_text(event, "hash"), expected->hash);
        if (signed_lines)
            note_signed(signed_lines, event);
    }
    struct audit_verdict verdict = audit_verify(reader);
    if (verdict.problem)
        return verdict;
    if (foreign)
        verdict.problem = "it is another run's";
    else if (!hash_found)
        verdict.problem = "no line has the hash that was given";
    else if (expected->ended && !verdict.sealed)
        verdict.problem = "the run has ended, but the seal is gone or could not be written";
    if (verdict.problem)
        verdict.state = AUDIT_BROKEN;
    return verdict;
}

struct audit_verdict audit_verify_expected(struct audit_reader *reader,
                                           const struct audit_expectation *expected)
{
    return verify(reader, expected, NULL);
}

int audit_verify_signed(struct arena *arena, struct audit_reader *reader, const char *directory,
                        const struct audit_expectation *expected,
                        const struct seal_signers *signers, struct audit_verdict *verdict,
                        struct error *err)
{
    /* They are read before the lines, so that a live run's log is never behind them. */
    struct signed_lines lines = {arena, seal_signatures_read(arena, directory), NULL};
    *verdict = verify(reader, expected, &lines);
    return seal_signatures_judge(arena, &lines.signatures, signers, lines.user ?: "", verdict, err);
}

bool audit_match_refusal(json_t *held, json_t *event, const json_t **action)
{
    scoped_arena scratch = {0};
    bool is_held = field_is(event, "decision", "ask");
    const char *line = arena_printf(&scratch, "%lld",
                                    json_integer_value(field_at(event, is_held ? "line" : "of")));
    if (is_held)
        json_object_set(held, line, event);
    *action = json_object_get(held, line);
    return event_is_refusal(event);
}
