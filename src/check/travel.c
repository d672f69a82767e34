#include "check/travel.h"

#include "base/text.h"
#include "check/judge.h"
#include "wire/frame.h"

#include <inttypes.h>

#define AT(field) offsetof(struct subject, field)

static const size_t texts[] = {
    AT(runtime), AT(runtime_version), AT(image), AT(system), AT(kernel), AT(host_kernel),
    AT(uid), AT(gid), AT(host_uid), AT(capabilities), AT(delivery), AT(workspace), AT(policy_path),
    AT(policy_sha256), AT(time), AT(scope.authorized_by), AT(scope.stopped_by), AT(scope.from),
    AT(scope.until),
};
static const size_t lists[] = {AT(launcher), AT(scope.targets), AT(scope.metadata),
                               AT(left_behind)};

void report_of_problem(struct report *report, const char *problem)
{
    *report = (struct report){.result = RESULT_UNKNOWN, .problem = problem};
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        struct verdict *verdict = &report->verdicts[check];
        *verdict = (struct verdict){.required = !catalogue[check].advisory,
                                    .allowed = check == FS_WORKSPACE_READ ||
                                               check == FS_WORKSPACE_WRITE || check == NET_ALLOWED,
                                    .observed = OBSERVED_UNKNOWN,
                                    .basis = BASIS_CONFIGURATION,
                                    .evidence = problem,
                                    .fix = ""};
        verdict->status = judge_status(verdict, NULL, 0);
    }
}

static const char *number(struct arena *arena, uint64_t value)
{
    return arena_printf(arena, "%" PRIu64, value);
}

static void subject_to_frames(struct arena *arena, const struct subject *subject, const char *mark,
                              struct buffer *out)
{
    for (size_t i = 0; i < COUNT(texts); i++) {
        const char *text = *(const char *const *)((const char *)subject + texts[i]);
        if (text)
            frame_add(out, mark, "text", number(arena, i), text, NULL);
    }
    for (size_t i = 0; i < COUNT(lists); i++)
        list_each (item, (const struct strings *)((const char *)subject + lists[i]))
            frame_add(out, mark, "item", number(arena, i), *item, NULL);
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        if (subject->limits[i].amount)
            frame_add(out, mark, "limit", number(arena, i), number(arena, subject->limits[i].amount),
                      subject->limits[i].source ?: "", NULL);
    list_each (mount, &subject->mounts)
        frame_add(out, mark, "mounted", mount->point, mount->type, mount->writable ? "rw" : "ro",
                  NULL);
}

void report_to_frames(const struct report *report, const char *mark, struct buffer *out)
{
    scoped_arena scratch = {0};
    subject_to_frames(&scratch, &report->subject, mark, out);
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct verdict *v = &report->verdicts[check];
        frame_add(out, mark, "verdict", number(&scratch, check),
                  arena_printf(&scratch, "%d%d%d%d%d", v->allowed, v->required, v->observed,
                               v->status, v->basis),
                  v->evidence, v->fix, NULL);
    }
    list_each (gap, &report->not_covered)
        frame_add(out, mark, "gap", gap->id, gap->reason, NULL);
    frame_add(out, mark, "judged", number(&scratch, (uint64_t)report->subject.launches),
              report->problem ?: "", NULL);
}

static void take_verdict(const char *const *field, struct verdict *verdict)
{
    static const int most[] = {1, 1, OBSERVED_UNKNOWN, STATUS_SKIPPED, BASIS_CONFIGURATION};
    int digits[COUNT(most)];
    for (size_t i = 0; i < COUNT(most); i++) {
        digits[i] = field[2][i] - '0';
        if (digits[i] < 0 || digits[i] > most[i])
            return;
    }
    if (digits[2] == OBSERVED_NOT_TRIED && digits[3] != STATUS_SKIPPED)
        return;
    *verdict = (struct verdict){.allowed = digits[0],
                                .required = digits[1],
                                .observed = (enum observed)digits[2],
                                .status = (enum status)digits[3],
                                .basis = (enum basis)digits[4],
                                .evidence = field[3],
                                .fix = field[4]};
}

bool report_take_frame(struct arena *arena, const struct strings *frame, struct report *report)
{
    struct subject *subject = &report->subject;
    const char *const *field = frame->items;
    size_t index = frame->count > 1 ? strtoul(field[1], NULL, 10) : 0;
    if (frame_is(frame, "text", 2) && index < COUNT(texts))
        *(const char **)((char *)subject + texts[index]) = field[2];
    else if (frame_is(frame, "item", 2) && index < COUNT(lists))
        strings_add(arena, (struct strings *)((char *)subject + lists[index]), field[2]);
    else if (frame_is(frame, "limit", 3) && index < RESOURCE_COUNT)
        subject->limits[index] = (struct limit){strtoull(field[2], NULL, 10), field[3]};
    else if (frame_is(frame, "mounted", 3))
        *list_push(arena, &subject->mounts) =
            (struct mount){field[1], "", field[2], 0, text_equal(field[3], "rw")};
    else if (frame_is(frame, "verdict", 4) && index < CHECK_COUNT)
        take_verdict(field, &report->verdicts[index]);
    else if (frame_is(frame, "gap", 2))
        *list_push(arena, &report->not_covered) = (struct gap){field[1], field[2]};
    if (!frame_is(frame, "judged", 2))
        return false;
    subject->launches = (int)index;
    report->problem = *field[2] ? field[2] : NULL;
    report->result = judge_result(report);
    return true;
}
