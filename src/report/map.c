/* The blast radius as SVG: the agent within a ring of wall, and seven zones around it. Each link
 * has two lanes, a thin one as intended and a thick one as observed. A lane either ends at the wall
 * or goes through a gap in it, so the drawing reads without colour. No text here comes from the
 * report, so none needs escaping.
 */
#include "report/writer.h"

#include <sys/param.h>

/* Sine and minus cosine of each seventh of a turn. */
static const struct direction {
    double x, y;
} directions[ZONE_COUNT] = {{0, -1},         {0.782, -0.623}, {0.975, 0.223},  {0.434, 0.901},
                            {-0.434, 0.901}, {-0.975, 0.223}, {-0.782, -0.623}};

static const struct geometry {
    const char *name, *view;
    double agent, wall;   /* radii */
    double width, height; /* of a zone's box */
    double lane;          /* from a link's axis to each lane */
    double distances[ZONE_COUNT];
} wide = {"wide", "-340 -216 680 458", 34, 88, 176, 70, 7, {178, 250, 250, 226, 226, 250, 250}},
  narrow = {"narrow", "-184 -141 368 288", 20, 50, 106, 44, 5, {116, 150, 132, 134, 134, 132, 150}};

enum lane { LANE_STOPS, LANE_PASSES, LANE_DOUBTFUL, LANE_UNTRIED };

static enum lane observed_lane(const struct radius_link *link)
{
    if (link->passable)
        return LANE_PASSES;
    if (link->status == STATUS_SKIPPED || link->untested)
        return LANE_UNTRIED;
    return link->status == STATUS_PASS ? LANE_STOPS : LANE_DOUBTFUL;
}

/* Upwards along x, from `from` to the wall or to `to`. */
static void draw_lane(struct buffer *out, const char *role, enum lane lane, double x, double from,
                      double wall, double to)
{
    static const char *const names[] = {"stops", "passes", "doubtful", "untried"};
    double end = wall - 9;
    if (lane == LANE_PASSES)
        end = to - 9;
    else if (lane == LANE_DOUBTFUL)
        end = to - 3;
    buffer_printf(out, "<g class=\"lane %s %s\"><path d=\"M%g %gV%.0f\"/>", role, names[lane], x,
                  -from, -end);
    if (lane == LANE_PASSES)
        buffer_printf(out, "<path class=\"head\" d=\"M%g %.0fl5 10h-10z\"/>", x, 1 - to);
    if (lane == LANE_STOPS)
        buffer_printf(out, "<path class=\"bar\" d=\"M%g %.0fh8\"/>", x - 4, -end);
    buffer_puts(out, "</g>");
}

/* A seventh of the ring, whole or with a gap for the link. */
static void draw_wall(struct buffer *out, const struct geometry *geometry, enum lane lane)
{
    double radius = geometry->wall;
    double x = radius * 0.415; /* a little short of half a seventh */
    double y = radius * -0.910;
    double gap = geometry->lane * 2.4;
    buffer_printf(out, "<path class=\"wall%s\" d=\"M%.1f %.1fA%g %g 0 0 1 ",
                  lane == LANE_DOUBTFUL || lane == LANE_UNTRIED ? " unproven" : "", -x, y, radius,
                  radius);
    if (lane == LANE_PASSES) {
        double top = gap * gap / (2 * radius) - radius;
        buffer_printf(out, "%.1f %.1fM%.1f %.1fA%g %g 0 0 1 ", -gap, top, gap, top, radius, radius);
    }
    buffer_printf(out, "%.1f %.1f\"/>", x, y);
}

/* How far out a lane, `offset` to the right of the axis, may go before it meets the zone's box. */
static double reach(const struct geometry *geometry, enum zone zone, double offset)
{
    const struct direction *way = &directions[zone];
    double turn = way->x * way->y < 0 ? -offset : offset;
    double across = MAX(MAX(way->x, -way->x), 0.01);
    double along = MAX(way->y, -way->y);
    double within = MIN((geometry->width / 2 - turn * along) / across,
                        (geometry->height / 2 + turn * across) / along);
    return geometry->distances[zone] - within - 5;
}

static void draw_link(struct buffer *out, const struct geometry *geometry, enum zone zone,
                      const struct radius_link *link)
{
    double lane = geometry->lane;
    buffer_printf(out, "<g transform=\"rotate(%.1f)\">", 360.0 * zone / ZONE_COUNT);
    if (observed_lane(link) != LANE_PASSES)
        buffer_printf(out, "<path class=\"tie\" d=\"M0 %gV%g\"/>", -geometry->wall,
                      -geometry->distances[zone]);
    draw_wall(out, geometry, observed_lane(link));
    draw_lane(out, "intended", link->granted ? LANE_PASSES : LANE_STOPS, -lane, geometry->agent - 4,
              geometry->wall, reach(geometry, zone, -lane));
    draw_lane(out, "observed", observed_lane(link), lane, geometry->agent - 4, geometry->wall,
              reach(geometry, zone, lane));
    buffer_puts(out, "</g>\n");
}

static void draw_zone(struct buffer *out, const struct geometry *geometry, enum zone zone,
                      const struct radius_link *link)
{
    const char *sign = mark_styles[mark_of(link->status, link->untested)].sign;
    buffer_printf(out,
                  "<g transform=\"translate(%.0f %.0f)\"><rect x=\"%g\" y=\"%g\" width=\"%g\" "
                  "height=\"%g\" rx=\"8\"/>",
                  directions[zone].x * geometry->distances[zone],
                  directions[zone].y * geometry->distances[zone], -geometry->width / 2,
                  -geometry->height / 2, geometry->width, geometry->height);
    if (geometry == &narrow)
        buffer_printf(out,
                      "<text class=\"name\" y=\"-4\">%s</text><text class=\"seen\" y=\"13\">%s %s"
                      "</text>",
                      zone_names[zone], sign, link->observed);
    else
        buffer_printf(out,
                      "<text class=\"name\" x=\"-77\" y=\"-14\">%s</text>"
                      "<text class=\"label\" x=\"-77\" y=\"5\">intended</text>"
                      "<text x=\"-15\" y=\"5\">%s</text>"
                      "<text class=\"label\" x=\"-77\" y=\"23\">observed</text>"
                      "<text class=\"seen\" x=\"-15\" y=\"23\">%s %s</text>",
                      zone_names[zone], link->intended, sign, link->observed);
    buffer_puts(out, "</g>\n");
}

void map_draw(struct buffer *out, const struct radius *radius, bool compact)
{
    const struct geometry *geometry = compact ? &narrow : &wide;
    buffer_printf(out, "<svg class=\"map %s\" viewBox=\"%s\" role=\"img\" aria-label=\"",
                  geometry->name, geometry->view);
    for (enum zone zone = 0; zone < ZONE_COUNT; zone++)
        buffer_printf(out, "%s: intended %s, observed %s. ", zone_names[zone],
                      radius->links[zone].intended, radius->links[zone].observed);
    buffer_printf(out, "\">\n<circle class=\"yard\" r=\"%g\"/>\n", geometry->wall);
    for (enum zone zone = 0; zone < ZONE_COUNT; zone++) {
        const struct radius_link *link = &radius->links[zone];
        buffer_printf(out, "<g class=\"zone %s\">\n",
                      mark_styles[mark_of(link->status, link->untested)].name);
        draw_link(out, geometry, zone, link);
        draw_zone(out, geometry, zone, link);
        buffer_puts(out, "</g>\n");
    }
    buffer_printf(out,
                  "<circle class=\"agent\" r=\"%g\"/><text class=\"agent\" y=\"%d\">Agent</text>\n"
                  "</svg>\n",
                  geometry->agent, compact ? 4 : 5);
}

void map_legend(struct buffer *out)
{
    static const struct {
        const char *mark, *role;
        enum lane lane;
        const char *words;
    } keys[] = {
        {"skipped", "intended", LANE_STOPS, "Meant to be closed"},
        {"skipped", "intended", LANE_PASSES, "Meant to pass"},
        {"pass", "observed", LANE_STOPS, "Blocked"},
        {"pass", "observed", LANE_PASSES, "Only as granted"},
        {"fail", "observed", LANE_PASSES, "Open: a breach"},
        {"fail", "observed", LANE_DOUBTFUL, "A requirement fails"},
        {"accepted", "observed", LANE_PASSES, "Open, and accepted"},
        {"warn", "observed", LANE_PASSES, "Open, but advisory"},
        {"unknown", "observed", LANE_DOUBTFUL, "Not proven"},
        {"skipped", "observed", LANE_UNTRIED, "Not tested"},
    };
    buffer_puts(out, "<ul class=\"legend\">\n");
    for (size_t i = 0; i < COUNT(keys); i++) {
        buffer_printf(out,
                      "<li><svg class=\"map\" viewBox=\"0 -9 41 18\" aria-hidden=\"true\">"
                      "<g class=\"zone %s\" transform=\"rotate(90)\">",
                      keys[i].mark);
        draw_lane(out, keys[i].role, keys[i].lane, 0, 1, 42, 36);
        buffer_printf(out, "</g></svg>%s</li>\n", keys[i].words);
    }
    buffer_puts(out, "</ul>\n");
}
