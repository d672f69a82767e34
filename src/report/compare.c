/* Several reports side by side. */
#include "lib/text.h"
#include "report/writer.h"

enum { SIDE_BY_SIDE_MAX = 8 };

struct report_comparison {
    struct writer *writer;
    struct report_models members;
    struct figures figures; /* one a member */
};

static struct report_table matrix(const struct report_comparison *comparison, const char *corner)
{
    struct report_table table = table_with(comparison->writer, TABLE_MATRIX, corner);
    list_each (figure, &comparison->figures)
        strings_add(comparison->writer->arena, &table.headings, figure->name);
    return table;
}

static void banner(const struct report_comparison *comparison, const struct report_model *model)
{
    struct arena *arena = comparison->writer->arena;
    size_t counts[RESULT_UNKNOWN + 1] = {0};
    list_each (member, &comparison->members)
        counts[member->result]++;
    struct banner banner = {
        .title = "Side by side",
        .result = result_cell(model),
        .sentence = arena_printf(arena, "%zu of %zu pass%s.", counts[RESULT_PASS],
                                 comparison->members.count, counts[RESULT_PASS] == 1 ? "es" : ""),
        .problem = field_text(model->document, "problem"),
    };
    for (enum report_result result = 0; result <= RESULT_UNKNOWN; result++) {
        struct table_cell cell = result_cell(&(struct report_model){.result = result});
        cell.text = arena_printf(arena, "%zu %s", counts[result], result_names[result]);
        if (counts[result])
            *list_push(arena, &banner.counts) = cell;
    }
    writer_begin(comparison->writer, &banner);
}

static void overview(const struct report_comparison *comparison)
{
    struct writer *writer = comparison->writer;
    struct report_table table = table_with(writer, TABLE_PLAIN, "Report|Result|Sandbox|Counts");
    for (size_t i = 0; i < comparison->figures.count; i++) {
        const struct figure *figure = &comparison->figures.items[i];
        const struct report_model *member = &comparison->members.items[i];
        table_add(writer, &table, {.text = figure->name}, figure->result,
                  {.text = field_text(member->document, "subject.runtime")},
                  {.text = entries_summary(writer->arena, &member->entries)});
    }
    writer_heading(writer, 2, "Results");
    writer_table(writer, &table);
}

static void links(const struct report_comparison *comparison)
{
    struct writer *writer = comparison->writer;
    struct report_table table = matrix(comparison, "Link");
    for (enum zone zone = 0; zone < ZONE_COUNT; zone++) {
        table_add(writer, &table, {.text = zone_names[zone]});
        list_each (figure, &comparison->figures)
            *list_push(writer->arena, &table.rows.items[zone]) =
                link_cell(&figure->radius.links[zone]);
    }
    writer_heading(writer, 2, "Blast radius");
    if (writer->ops->maps) {
        writer->ops->maps(writer, &comparison->figures);
        table.folded = "The links as a table";
    }
    writer_table(writer, &table);
}

/* A row for each id that any member has. Where one has it twice, the worse stands. */
static void place_entries(const struct report_comparison *comparison, struct report_table *all,
                          json_t *rows, size_t column, const struct report_model *model)
{
    struct writer *writer = comparison->writer;
    list_each (entry, &model->entries) {
        const json_t *known = json_object_get(rows, entry->id);
        size_t index = known ? (size_t)json_integer_value(known) : all->rows.count;
        if (index >= all->rows.count) {
            json_object_set_new(rows, entry->id, json_integer((json_int_t)index));
            struct table_row *row = list_push(writer->arena, &all->rows);
            *list_push(writer->arena, row) = (struct table_cell){.text = entry->id, .code = true};
            while (row->count <= comparison->members.count)
                *list_push(writer->arena, row) = (struct table_cell){.text = "not in this report"};
        }
        struct table_cell *cell = &all->rows.items[index].items[column];
        if (cell->mark == MARK_NONE || entry_cell(entry).mark < cell->mark)
            *cell = entry_cell(entry);
    }
}

static void differences(const struct report_comparison *comparison)
{
    struct writer *writer = comparison->writer;
    struct report_table all = {0};
    json_auto_t *rows = json_object();
    list_each (member, &comparison->members) {
        size_t column = (size_t)(member - comparison->members.items) + 1;
        struct report_models parts = report_model_parts(writer->arena, member);
        place_entries(comparison, &all, rows, column, member);
        list_each (part, &parts)
            place_entries(comparison, &all, rows, column, part);
    }
    struct report_table differ = matrix(comparison, "Id");
    struct report_table agree = matrix(comparison, "Id");
    list_each (row, &all.rows) {
        bool same = true;
        for (size_t i = 2; i < row->count; i++)
            same &= text_equal(row->items[i].text, row->items[1].text);
        table_add_row(writer, same ? &agree : &differ, row->items, row->count);
    }
    writer_heading(writer, 2, "Where they differ");
    if (differ.rows.count)
        writer_table(writer, &differ);
    else
        writer_paragraph(writer, "Nowhere.");
    agree.folded =
        arena_printf(writer->arena, "%zu with the same result in every report", agree.rows.count);
    if (agree.rows.count)
        writer_table(writer, &agree);
}

static void members(const struct report_comparison *comparison)
{
    struct writer *writer = comparison->writer;
    for (size_t i = 0; i < comparison->figures.count; i++) {
        const char *name = comparison->figures.items[i].name;
        const struct report_model *member = &comparison->members.items[i];
        writer_heading(writer, 2, arena_printf(writer->arena, "Findings in %s", name));
        compose_findings(writer, member);
        compose_blind_spots(writer, 3, member);
        compose_records(writer, 3, member);
    }
}

void compose_group(struct writer *writer, const struct report_model *model)
{
    struct report_comparison comparison = {.writer = writer,
                                           .members = report_model_parts(writer->arena, model)};
    bool side_by_side = comparison.members.count && comparison.members.count <= SIDE_BY_SIDE_MAX;
    list_each (member, &comparison.members) {
        const char *name = field_text(member->document, "name");
        name =
            *name ? name : arena_printf(writer->arena, "report %zu", comparison.figures.count + 1);
        struct figure *figure = list_push(writer->arena, &comparison.figures);
        *figure = (struct figure){.name = name, .result = result_cell(member)};
        if (side_by_side)
            figure->radius = radius_of(writer->arena, member);
    }
    banner(&comparison, model);
    if (side_by_side)
        links(&comparison);
    else
        compose_fleet(writer, &comparison.members);
    if (side_by_side || writer->options.verbose)
        overview(&comparison);
    compose_drift(writer, model);
    if (side_by_side)
        differences(&comparison);
    /* In a terminal, the tables above would scroll away. */
    if (writer->options.verbose)
        members(&comparison);
    compose_blind_spots(writer, 2, model);
    compose_records(writer, 2, model);
}
