#include "cli/verdict.h"

#include "base/units.h"
#include "report/json.h"

int verdict_timeout(const struct invocation *call, uint64_t *milliseconds)
{
    const char *text = flag_value(call, "timeout") ?: "30s";
    if (!parse_duration(text, milliseconds) || !*milliseconds)
        return fail(call->err, "--timeout \"%.64s\" is not a duration; write it as in 30s or 2m",
                    text);
    return 0;
}

void verdict_render(const struct invocation *call, const struct report *report, bool json,
                    bool colour, struct buffer *out)
{
    if (json)
        json_write(report_json(report), out);
    else
        report_text(report, colour, flag_given(call, "verbose"), out);
}
