/* What `stockade log` asks of a log, beyond reading it line by line. */
#pragma once

#include "audit/seal_signature.h"
#include "lib/buffer.h"

/* What is known of a log from outside it. */
struct audit_expectation {
    const char *run;  /* the id that every line must carry */
    bool ended;       /* so it must be sealed */
    const char *hash; /* the start of some line's hash, or NULL */
};

/* As audit_verify(), from the first line; a log that is not as expected is broken too. */
struct audit_verdict audit_verify_expected(struct audit_reader *reader,
                                           const struct audit_expectation *expected);

/* The same, and the seal must be signed. `directory` is the run's. */
int audit_verify_signed(struct arena *arena, struct audit_reader *reader, const char *directory,
                        const struct audit_expectation *expected,
                        const struct seal_signers *signers, struct audit_verdict *verdict,
                        struct error *err);

/* Give it each event in order, with one `held` object, empty at first, to remember the actions that
 * wait for approval. Returns whether the event is a refusal; `*action` is then the held action that
 * it refuses, or NULL. */
bool audit_match_refusal(json_t *held, json_t *event, const json_t **action);
