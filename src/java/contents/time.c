/* Writes the values of java.time as their toString() does, which is mostly ISO 8601. */
#include "java/contents/reader.h"

constexpr int64_t BILLION = 1'000'000'000;

/* Reads a field that must lie from LEAST to MOST. */
static int get_within(struct js_reader *reader, const struct js_object *object, const char *name,
                      int least, int most)
{
    int64_t value = js_get_integer(reader, object, name);
    return js_require_settled(reader, value >= least && value <= most) ? (int)value : least;
}

static int get_year(struct js_reader *reader, const struct js_object *object)
{
    return get_within(reader, object, "year", 1 - BILLION, BILLION - 1);
}

static void append_year(GString *out, int64_t year, bool may_have_plus)
{
    const char *plus = may_have_plus && year > 9999 ? "+" : "";
    g_string_append_printf(out, "%s%04lld", year < 0 ? "-" : plus, llabs(year));
}

/* Appends a fraction of a second without the zeros at its end, which are dropped STEP at a time. */
static void append_fraction(GString *out, int nanos, int step)
{
    if (!nanos)
        return;
    g_string_append_printf(out, ".%09d", nanos);
    while (strspn(out->str + out->len - step, "0") == (size_t)step)
        g_string_truncate(out, out->len - step);
}

static void append_month_and_day(struct js_reader *reader, const struct js_object *date)
{
    int month = get_within(reader, date, "month", 1, 12);
    g_string_append_printf(js_begin_text(reader), "-%02d", month);
    if (js_object_has(date, "day"))
        g_string_append_printf(js_begin_text(reader), "-%02d",
                               get_within(reader, date, "day", 1, 31));
}

/* A YearMonth is a date without a day. */
static void read_date(struct js_reader *reader, const struct js_object *date,
                      const struct js_known_class *)
{
    append_year(js_begin_text(reader), get_year(reader, date), js_object_has(date, "day"));
    append_month_and_day(reader, date);
}

static void read_month_day(struct js_reader *reader, const struct js_object *date,
                           const struct js_known_class *)
{
    g_string_append_c(js_begin_text(reader), '-');
    append_month_and_day(reader, date);
}

static void read_year(struct js_reader *reader, const struct js_object *year,
                      const struct js_known_class *)
{
    g_string_append_printf(js_begin_text(reader), "%d", get_year(reader, year));
}

static void read_time(struct js_reader *reader, const struct js_object *time,
                      const struct js_known_class *)
{
    GString *out = js_begin_text(reader);
    int hour = get_within(reader, time, "hour", 0, 23);
    int minute = get_within(reader, time, "minute", 0, 59);
    int second = get_within(reader, time, "second", 0, 59);
    int nanos = get_within(reader, time, "nano", 0, BILLION - 1);
    g_string_append_printf(out, "%02d:%02d", hour, minute);
    if (second || nanos)
        g_string_append_printf(out, ":%02d", second);
    append_fraction(out, nanos, 3);
}

static void read_zone(struct js_reader *reader, const struct js_object *zone,
                      const struct js_known_class *)
{
    js_require_settled(reader, js_append_string_field(reader, zone, "id", js_begin_text(reader)));
}

static void append_part(struct js_reader *reader, const struct js_object *whole, const char *name)
{
    struct js_object part;
    if (js_need_field(reader, whole, name, &part))
        js_require_settled(reader, ++reader->views < JS_MAX_VIEWS &&
                                       g_str_has_prefix(part.class->name, "java.time.") &&
                                       js_read_known(reader, &part));
}

static void read_date_time(struct js_reader *reader, const struct js_object *object,
                           const struct js_known_class *)
{
    append_part(reader, object, "date");
    g_string_append_c(js_begin_text(reader), 'T');
    append_part(reader, object, "time");
}

/* The row names the part that comes before the offset. */
static void read_with_offset(struct js_reader *reader, const struct js_object *object,
                             const struct js_known_class *known)
{
    append_part(reader, object, known->field);
    append_part(reader, object, "offset");
    if (js_object_has(object, "zone") &&
        !js_is_same_object(js_get(object, "zone"), js_get(object, "offset"))) {
        g_string_append_c(js_begin_text(reader), '[');
        append_part(reader, object, "zone");
        g_string_append_c(js_begin_text(reader), ']');
    }
}

/* GLib knows only the years up to 9999, but the calendar repeats every 400 years. */
static void read_instant(struct js_reader *reader, const struct js_object *instant,
                         const struct js_known_class *)
{
    constexpr int64_t CYCLE = 146'097LL * 24 * 60 * 60;
    GString *out = js_begin_text(reader);
    int64_t seconds = js_get_integer(reader, instant, "seconds");
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds % CYCLE);
    append_year(out, g_date_time_get_year(time) + seconds / CYCLE * 400, true);
    g_autofree char *rest = g_date_time_format(time, "-%m-%dT%H:%M:%S");
    append_fraction(g_string_append(out, rest),
                    get_within(reader, instant, "nanos", 0, BILLION - 1), 3);
    g_string_append_c(out, 'Z');
}

static void append_amount(GString *out, int64_t amount, char unit)
{
    if (amount)
        g_string_append_printf(out, "%" PRId64 "%c", amount, unit);
}

/* The nanoseconds always count forwards, even from a negative number of seconds. */
static void read_duration(struct js_reader *reader, const struct js_object *duration,
                          const struct js_known_class *)
{
    GString *out = g_string_append(js_begin_text(reader), "PT");
    int64_t seconds = js_get_integer(reader, duration, "seconds");
    int nanos = get_within(reader, duration, "nanos", 0, BILLION - 1);
    const char *sign = seconds < 0 ? "-" : "";
    if (seconds < 0 && nanos) {
        seconds++;
        nanos = (int)BILLION - nanos;
    }
    append_amount(out, seconds / 3600, 'H');
    append_amount(out, seconds / 60 % 60, 'M');
    if (seconds % 60 || nanos || !seconds) {
        g_string_append_printf(out, "%s%lld", sign, llabs(seconds % 60));
        append_fraction(out, nanos, 1);
        g_string_append_c(out, 'S');
    }
}

static void read_period(struct js_reader *reader, const struct js_object *period,
                        const struct js_known_class *)
{
    GString *out = g_string_append_c(js_begin_text(reader), 'P');
    append_amount(out, js_get_integer(reader, period, "years"), 'Y');
    append_amount(out, js_get_integer(reader, period, "months"), 'M');
    append_amount(out, js_get_integer(reader, period, "days"), 'D');
    if (g_str_has_suffix(out->str, "P"))
        g_string_append(out, "0D");
}

const struct js_known_class js_time_classes[] = {
    {"time.Instant", .read = read_instant},
    {"time.LocalDate", .read = read_date},
    {"time.YearMonth", .read = read_date},
    {"time.MonthDay", .read = read_month_day},
    {"time.Year", .read = read_year},
    {"time.LocalTime", .read = read_time},
    {"time.LocalDateTime", .read = read_date_time},
    {"time.OffsetTime", read_with_offset, .field = "time"},
    {"time.OffsetDateTime", read_with_offset, .field = "dateTime"},
    {"time.ZonedDateTime", read_with_offset, .field = "dateTime"},
    {"time.ZoneOffset", .read = read_zone},
    {"time.ZoneRegion", .read = read_zone},
    {"time.Duration", .read = read_duration},
    {"time.Period", .read = read_period},
    {},
};
