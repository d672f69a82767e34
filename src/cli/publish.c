#include "cli/publish.h"

#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "report/history.h"
#include "report/json.h"

int publish_check(const struct invocation *call)
{
    if (flag_given(call, "keep") && flag_given(call, "no-keep"))
        return fail(call->err, "--keep and --no-keep disagree; give one of them");
    return flag_choice(call, "format", "text json") < 0 ? -1 : output_check(call);
}

bool publish_wants_detail(const struct invocation *call)
{
    return flag_choice(call, "format", "text json") > 0;
}

int publish(const struct invocation *call, const struct publication *publication)
{
    json_t *document = publication->document;
    scoped_buffer out = {0};
    json_print(document, &out);
    bool text = !publish_wants_detail(call) && publication->text;
    if (output_write(call, text ? publication->text : &out) < 0)
        return -1;
    if (!text_equal(flag_value(call, "output") ?: "-", "-"))
        notice("%s; the report is in %s", field_text(document, "result"), flag_value(call, "output"));
    if (publication->keeping == KEEP_ALWAYS && !flag_given(call, "no-keep") &&
        history_keep(publication->policy->root, document, call->err) < 0)
        notice("%s", call->err->text);
    return document_exit_status(document);
}
