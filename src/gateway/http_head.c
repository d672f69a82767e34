/* Looking at a head, changing it, and writing it out. */
#include "gateway/http.h"
#include "lib/base64.h"
#include "lib/text.h"

#include <inttypes.h>

const char *http_header(const struct http_head *head, const char *name)
{
    list_each (header, &head->headers)
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    return NULL;
}

size_t http_header_count(const struct http_head *head, const char *name)
{
    size_t count = 0;
    list_each (header, &head->headers)
        count += strcasecmp(header->name, name) == 0;
    return count;
}

void http_header_set(struct arena *arena, struct http_head *head, const char *name,
                     const char *value)
{
    size_t kept = 0;
    list_each (header, &head->headers) {
        bool same = strcasecmp(header->name, name) == 0;
        if (!same || value)
            head->headers.items[kept++] = same ? (struct header){name, value} : *header;
        value = same ? NULL : value;
    }
    head->headers.count = kept;
    if (value)
        *list_push(arena, &head->headers) = (struct header){name, value};
}

bool http_header_lists(const struct http_head *head, const char *name, const char *token)
{
    list_each (header, &head->headers) {
        if (strcasecmp(header->name, name) != 0)
            continue;
        for (const char *at = header->value; *(at += strspn(at, ", \t"));) {
            size_t length = strcspn(at, ", \t");
            if (length == strlen(token) && strncasecmp(at, token, length) == 0)
                return true;
            at += length;
        }
    }
    return false;
}

/* llhttp has only names such as NOT_FOUND, and aborts on a status that it does not know. */
const char *http_phrase(unsigned status)
{
    static const struct {
        unsigned status;
        const char *phrase;
    } phrases[] = {
        {100, "Continue"},
        {101, "Switching Protocols"},
        {200, "OK"},
        {201, "Created"},
        {202, "Accepted"},
        {204, "No Content"},
        {206, "Partial Content"},
        {301, "Moved Permanently"},
        {302, "Found"},
        {303, "See Other"},
        {304, "Not Modified"},
        {307, "Temporary Redirect"},
        {308, "Permanent Redirect"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {402, "Payment Required"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {409, "Conflict"},
        {410, "Gone"},
        {413, "Payload Too Large"},
        {415, "Unsupported Media Type"},
        {421, "Misdirected Request"},
        {422, "Unprocessable Entity"},
        {429, "Too Many Requests"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {501, "Not Implemented"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
        {504, "Gateway Timeout"},
        {505, "HTTP Version Not Supported"},
    };
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "";
}

static bool is_made_anew(const struct http_head *head, const char *name)
{
    static const char *const always[] = {"Connection", "Keep-Alive", "Proxy-Connection",
                                         "TE",         "Trailer",    "Transfer-Encoding"};
    for (size_t i = 0; i < COUNT(always); i++)
        if (strcasecmp(name, always[i]) == 0)
            return true;
    /* With no body, a length is that of a HEAD's answer, or 0. */
    return (head->framing != BODY_NONE && strcasecmp(name, "Content-Length") == 0) ||
           (!head->upgrade && strcasecmp(name, "Upgrade") == 0);
}

void http_head_write(const struct http_head *head, struct buffer *out)
{
    if (head->method)
        buffer_printf(out, "%s %s HTTP/1.1\r\n", head->method, head->target);
    else
        buffer_printf(out, "HTTP/1.1 %03u %s\r\n", head->status,
                      head->phrase && *head->phrase ? head->phrase : http_phrase(head->status));
    list_each (header, &head->headers) {
        if (is_made_anew(head, header->name))
            continue;
        buffer_puts(out, header->name);
        buffer_puts(out, ": ");
        buffer_add(out, header->value, strcspn(header->value, "\r\n"));
        buffer_puts(out, "\r\n");
    }
    if (head->framing == BODY_LENGTH)
        buffer_printf(out, "Content-Length: %" PRIu64 "\r\n", head->length);
    if (head->framing == BODY_CHUNKED)
        buffer_puts(out, "Transfer-Encoding: chunked\r\n");
    if (head->upgrade || !head->keep_alive)
        buffer_puts(out, head->upgrade ? "Connection: Upgrade\r\n" : "Connection: close\r\n");
    buffer_puts(out, "\r\n");
}

void http_body_write(const struct http_head *head, const char *bytes, size_t length,
                     struct buffer *out)
{
    if (head->framing == BODY_NONE)
        return;
    if (head->framing == BODY_CHUNKED)
        buffer_printf(out, "%zx\r\n", length);
    buffer_add(out, bytes, length);
    if (head->framing == BODY_CHUNKED)
        buffer_puts(out, "\r\n");
}

const char *http_basic(struct arena *arena, const char *plain)
{
    return arena_printf(arena, "Basic %s", base64_encode(arena, plain, strlen(plain)));
}
