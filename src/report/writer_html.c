/* A report as one HTML page that needs nothing else. It has no script, and its own security policy
 * forbids scripts and every request, in case some text were ever left unescaped. */
#include "report/markup.h"
#include "report/writer.h"

#include <string.h>

#define SECTION "<h2 id=\""

extern const char page_style[];

static void put_mark(struct buffer *out, const struct table_cell *cell)
{
    const struct mark_style *style = &mark_styles[cell->mark];
    buffer_printf(out, "<span class=\"mark %s\"><i aria-hidden=\"true\">%s</i>", style->name,
                  style->sign);
    markup_wrap(out, "", cell->text, "</span>");
}

static void put_head(struct buffer *out, const struct banner *banner)
{
    buffer_printf(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta name=\"color-scheme\" content=\"light dark\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n"
        "<title>%s: %s · Stockade</title>\n<style>\n%s</style>\n</head>\n<body>\n",
        banner->title, banner->result.text, page_style);
}

static void begin(struct writer *writer, const struct banner *banner)
{
    struct buffer *out = writer->out;
    put_head(out, banner);
    buffer_printf(out, "<header class=\"%s\">\n<p class=\"brand\"><b>Stockade</b> %s</p>\n<h1>",
                  mark_styles[banner->result.mark].name, banner->title);
    put_mark(out, &banner->result);
    markup_wrap(out, "</h1>\n<p class=\"sentence\">", banner->sentence, "</p>\n");
    if (*banner->problem)
        markup_wrap(out, "<p class=\"problem\">", banner->problem, "</p>\n");
    buffer_puts(out, "<ul class=\"counts\">");
    list_each (count, &banner->counts) {
        buffer_puts(out, "<li>");
        put_mark(out, count);
        buffer_puts(out, "</li>");
    }
    buffer_puts(out, "</ul>\n<ul class=\"about\">");
    list_each (line, &banner->about)
        markup_wrap(out, "<li>", *line, "</li>");
    buffer_puts(out, "</ul>\n</header>\n<main>\n");
}

static void heading(struct writer *writer, int level, const char *text)
{
    level = level > 6 ? 6 : level;
    if (level == 2)
        buffer_printf(writer->out, SECTION "s%zu\">", writer->out->length);
    else
        buffer_printf(writer->out, "<h%d>", level);
    markup_add(writer->out, text);
    buffer_printf(writer->out, "</h%d>\n", level);
}

static void paragraph(struct writer *writer, const char *text)
{
    markup_wrap(writer->out, "<p>", text, "</p>\n");
}

static void list(struct writer *writer, const struct strings *items)
{
    buffer_puts(writer->out, "<ul>\n");
    list_each (item, items)
        markup_wrap(writer->out, "<li>", *item, "</li>\n");
    buffer_puts(writer->out, "</ul>\n");
}

static void put_row(struct buffer *out, const struct report_table *table,
                    const struct table_row *row)
{
    buffer_puts(out, "<tr>");
    for (size_t i = 0; i < row->count; i++) {
        const struct table_cell *cell = &row->items[i];
        bool is_name = !i && (table->style == TABLE_FIELDS || table->style == TABLE_MATRIX);
        if (table->style == TABLE_PLAIN)
            markup_wrap(out, "<td data-label=\"", table->headings.items[i], "\">");
        else
            buffer_puts(out, is_name ? "<th scope=\"row\">" : "<td>");
        if (cell->mark)
            put_mark(out, cell);
        else
            markup_wrap(out, cell->code ? "<code>" : "", cell->text, cell->code ? "</code>" : "");
        list_each (note, &cell->notes)
            markup_wrap(out, *cell->text ? "<small>" : "<div>", *note,
                        *cell->text ? "</small>" : "</div>");
        buffer_puts(out, is_name ? "</th>" : "</td>");
    }
    buffer_puts(out, "</tr>\n");
}

static void put_fix(struct writer *writer, const char *before, const char *fix, const char *after)
{
    struct table_row parts = fix_parts(writer->arena, fix);
    buffer_puts(writer->out, before);
    list_each (part, &parts)
        markup_wrap(writer->out, part->code ? "<code>" : "", part->text,
                    part->code ? "</code>" : "");
    buffer_puts(writer->out, after);
}

static void fixes(struct writer *writer, const struct strings *items)
{
    buffer_puts(writer->out, "<ol class=\"card fixes\">\n");
    list_each (item, items) {
        const char *joint = strstr(*item, FIX_JOINT);
        if (!joint) {
            put_fix(writer, "<li>", *item, "</li>\n");
            continue;
        }
        put_fix(writer, "<li>", arena_strndup(writer->arena, *item, (size_t)(joint - *item)), "");
        put_fix(writer, "<div><b>Fix</b> ", joint + strlen(FIX_JOINT), "</div></li>\n");
    }
    buffer_puts(writer->out, "</ol>\n");
}

static void table(struct writer *writer, const struct report_table *table)
{
    static const char *const styles[] = {[TABLE_PLAIN] = "plain",
                                         [TABLE_FIELDS] = "fields",
                                         [TABLE_ENTRIES] = "entries",
                                         [TABLE_MATRIX] = "matrix",
                                         [TABLE_UNWRAPPED] = "plain"};
    struct buffer *out = writer->out;
    bool finding = table->style == TABLE_ENTRIES && !table->headings.count;
    if (table->folded)
        markup_wrap(out, "<details><summary>", table->folded, "</summary>\n");
    buffer_printf(out, "<div class=\"card%s%s\"><table class=\"%s\">\n", finding ? " finding " : "",
                  finding ? mark_styles[table->rows.items[0].items[0].mark].name : "",
                  styles[table->style]);
    if (table->headings.count) {
        buffer_puts(out, "<thead><tr>");
        list_each (text, &table->headings)
            markup_wrap(out, "<th scope=\"col\">", *text, "</th>");
        buffer_puts(out, "</tr></thead>\n");
    }
    list_each (row, &table->rows)
        put_row(out, table, row);
    buffer_puts(out, "</table>");
    if (table->fix)
        put_fix(writer, "<p class=\"fix\"><b>Fix</b> <span>", table->fix, "</span></p>");
    buffer_puts(out, table->folded ? "</div></details>\n" : "</div>\n");
}

/* A lone map is drawn twice, and the style sheet picks the one that fits the screen. */
static void maps(struct writer *writer, const struct figures *figures)
{
    struct buffer *out = writer->out;
    bool lone = !figures->items[0].name;
    buffer_printf(out, "<div class=\"card maps %s\">\n<div class=\"drawings\">\n",
                  lone ? "lone" : "several");
    list_each (figure, figures) {
        buffer_puts(out, "<figure>\n");
        if (lone) {
            map_draw(out, &figure->radius, false);
        } else {
            markup_wrap(out, "<figcaption><b>", figure->name, "</b> ");
            put_mark(out, &figure->result);
            buffer_puts(out, "</figcaption>\n");
        }
        map_draw(out, &figure->radius, true);
        buffer_puts(out, "</figure>\n");
    }
    buffer_puts(out, "</div>\n");
    map_legend(out);
    buffer_puts(out, "</div>\n");
}

/* After the first section, so that the page still opens on it. All text has been escaped, so
 * whatever looks like a heading is one. */
static void insert_contents(struct writer *writer)
{
    struct buffer *out = writer->out;
    const char *first = strstr(out->data, SECTION);
    const char *second = first ? strstr(first + 1, SECTION) : NULL;
    if (!second || !strstr(second + 1, SECTION))
        return;
    const char *rest = arena_strdup(writer->arena, second);
    out->length = (size_t)(second - out->data);
    buffer_puts(out, "<nav aria-label=\"Contents\">");
    for (const char *at = rest; (at = strstr(at, SECTION));) {
        at += strlen(SECTION);
        buffer_printf(out, "<a href=\"#%.*s</a>", (int)strcspn(at, "<"), at);
    }
    buffer_printf(out, "</nav>\n%s", rest);
}

static void end(struct writer *writer)
{
    insert_contents(writer);
    buffer_puts(writer->out,
                "</main>\n<footer>Rendered by Stockade " STOCKADE_VERSION
                ". “Blocked” means that the same attempt worked with no sandbox; “absent”, that "
                "there was nothing to test. What cannot be decided never passes.</footer>\n"
                "</body>\n</html>\n");
}

const struct writer_ops html_writer = {.begin = begin,
                                       .heading = heading,
                                       .paragraph = paragraph,
                                       .list = list,
                                       .fixes = fixes,
                                       .table = table,
                                       .maps = maps,
                                       .end = end};
