/* `apply -p`. The hunks are those between the project's file and what a whole apply would make of
 * it. */
#include "workspace/apply.h"

#include "lib/file.h"
#include "lib/text.h"
#include "workspace/confine.h"
#include "workspace/diff.h"
#include "workspace/merge.h"
#include "workspace/selection.h"

struct picking {
    struct review *review;
    pick_fn *ask;
    void *context;
    bool colour, has_quit;
    struct buffer old, new;
};

/* Each hunk is its struct, and then its text. */
static int find_hunks(void *context, struct buffer *out, struct error *err)
{
    (void)err;
    const struct picking *picking = context;
    scoped_arena scratch = {0};
    struct hunks hunks = diff_hunks(&scratch, &picking->old, &picking->new, picking->colour);
    list_each (hunk, &hunks) {
        buffer_add(out, hunk, sizeof *hunk);
        buffer_add_field(out, hunk->text);
    }
    return 0;
}

static bool next_hunk(const struct picking *picking, const struct buffer *answer, size_t *at,
                      struct hunk *hunk)
{
    size_t done = hunk->old_end;
    if (*at + sizeof *hunk >= answer->length)
        return false;
    memcpy(hunk, answer->data + *at, sizeof *hunk);
    hunk->text = answer->data + *at + sizeof *hunk;
    *at += sizeof *hunk + strlen(hunk->text) + 1;
    return done <= hunk->old_start && hunk->old_start <= hunk->old_end &&
           hunk->old_end <= picking->old.length && hunk->new_start <= hunk->new_end &&
           hunk->new_end <= picking->new.length;
}

static int pick_hunks(struct picking *picking, struct change *change, struct error *err)
{
    const struct child_job job = {"compare the files", find_hunks, picking, &(struct strings){0}};
    scoped_buffer answer = {0};
    scoped_buffer result = {0};
    if (child_run(&job, &answer, err) < 0)
        return -1;
    const char *old = buffer_text(&picking->old), *new = buffer_text(&picking->new);
    size_t at = 0, copied = 0, taken = 0, count = 0;
    enum pick pick = PICK_NO;
    for (struct hunk hunk = {0}; next_hunk(picking, &answer, &at, &hunk); count++) {
        if (pick == PICK_NO || pick == PICK_YES)
            pick = picking->ask(picking->context, change, hunk.text);
        if (pick != PICK_YES && pick != PICK_REST_OF_FILE)
            continue;
        buffer_add(&result, old + copied, hunk.old_start - copied);
        buffer_add(&result, new + hunk.new_start, hunk.new_end - hunk.new_start);
        copied = hunk.old_end;
        taken++;
    }
    buffer_add(&result, old + copied, picking->old.length - copied);
    picking->has_quit = pick == PICK_QUIT;
    change->chosen = taken;
    if (!taken || taken == count)
        return 0;
    if (merge_set_result(picking->review, change, &result, err) < 0)
        return -1;
    change->merge->is_partial = true;
    return 0;
}

static int pick_change(struct picking *picking, struct change *change, struct error *err)
{
    buffer_free(&picking->old);
    buffer_free(&picking->new);
    int read = S_ISREG(change->old_mode) && S_ISREG(change->new_mode)
                   ? diff_read_change(picking->review, change, &picking->old, &picking->new, err)
                   : 0;
    if (read < 0)
        return -1;
    if (read && diff_is_text(&picking->old, &picking->new) &&
        (picking->old.length != picking->new.length ||
         memcmp(buffer_text(&picking->old), buffer_text(&picking->new), picking->old.length) != 0))
        return pick_hunks(picking, change, err);
    enum pick pick = picking->ask(picking->context, change, NULL);
    change->chosen = pick == PICK_YES || pick == PICK_REST_OF_FILE;
    picking->has_quit = pick == PICK_QUIT;
    return 0;
}

int apply_pick(struct review *review, bool colour, pick_fn *ask, void *context, struct error *err)
{
    struct picking picking = {.review = review, .ask = ask, .context = context, .colour = colour};
    int result = 0;
    list_each (change, &review->changes) {
        if (!change->chosen || change->implied)
            continue;
        if (picking.has_quit || result < 0)
            change->chosen = false;
        else
            result = pick_change(&picking, change, err);
    }
    buffer_free(&picking.old);
    buffer_free(&picking.new);
    selection_complete(review);
    return result;
}
