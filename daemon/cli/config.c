#include "base/clock.h"
#include "base/string.h"
#include "base/timetable.h"
#include "base/units.h"
#include "cli/commands.h"
#include "config/schema.h"
#include "model/json_fields.h"
#include "model/option.h"
#include "output/report_json.h"
#include "probes/list.h"

#define PREVIEW_ROUNDS 3

/* Finds the next rounds of a daemon that starts now, without jitter. Gives how many there are. */
static size_t preview(const Schedule *schedule, uint64_t ret_wall_usec[static PREVIEW_ROUNDS]) {
    Cadence cadence = schedule->cadence;
    cadence.jitter_usec = 0;
    Instant now = instant_now();
    Timetable timetable = timetable_start(&cadence, now, 0);
    size_t count = 0;
    for (uint64_t wait_usec, launch_usec;
         count < PREVIEW_ROUNDS && (wait_usec = timetable_wait_usec(&timetable, now)) != USEC_NEVER;) {
        ret_wall_usec[count++] = timetable_next_wall_usec(&timetable, now);
        now = (Instant){now.monotonic_usec + wait_usec, now.wall_usec + wait_usec};
        timetable_take(&timetable, now, &launch_usec);
    }
    return count;
}

static void add_schedule_text(const Schedule *schedule, Text *out) {
    const Cadence *cadence = &schedule->cadence;
    text_printf(out, "\n%s: ", schedule->name);
    if (schedule->cron_text)
        text_printf(out, "cron \"%s\"", schedule->cron_text);
    else if (cadence->kind == CADENCE_EVERY)
        text_printf(out, "every %s", format_duration(cadence->period_usec).text);
    else
        text_add(out, "only when triggered");
    if (cadence->jitter_usec)
        text_printf(out, ", up to %s later", format_duration(cadence->jitter_usec).text);
    text_add(out, schedule->when == WHEN_ALWAYS ? ", beside jobs too" : ", on idle GPUs");
    text_add(out, schedule->gpus.count ? "\n  GPUs:   " : "");
    selection_format(&schedule->gpus, out);

    FOR_EACH(probe, schedule->probes, schedule->probe_count) {
        text_printf(out, "%s%s", probe == schedule->probes ? "\n  probes: " : ", ", (*probe)->name);
    }
    uint64_t rounds[PREVIEW_ROUNDS];
    size_t count = preview(schedule, rounds);
    AUTO(time_zone_leave) ZoneScope scope;
    time_zone_enter(&cadence->cron.zone, &scope);
    for (size_t i = 0; i < count; i++)
        text_printf(out, "\n  %-7s %s", i ? "" : "next:",
                    i == 0 && cadence->kind == CADENCE_EVERY && !cadence->aligned && !cadence->skips_start
                        ? "at start"
                        : format_local_time(rounds[i]).text);
    text_add(out, "\n");
}

static json_t *describe_probe(const Probe *probe) {
    json_t *options = json_object();
    for (size_t i = 0; i < probe->spec->option_count; i++) {
        AUTO(text_clear) Text value = {0};
        option_format(&probe->spec->options[i], &probe->options[i], &value);
        json_object_set_new(options, probe->spec->options[i].name, json_string(text_string(&value)));
    }
    return json_pack("{ss ss so}", "name", probe->name, "kind", probe->spec->kind, "options", options);
}

static json_t *describe_schedule(const Schedule *schedule) {
    const Cadence *cadence = &schedule->cadence;
    json_t *gpus = json_array(), *probes = json_array(), *next = json_array();
    uint64_t rounds[PREVIEW_ROUNDS];
    size_t count = preview(schedule, rounds);
    FOR_EACH(round, rounds, count) {
        json_array_append_new(next, json_string(format_timestamp(*round).text));
    }
    FOR_EACH(probe, schedule->probes, schedule->probe_count) {
        json_array_append_new(probes, describe_probe(*probe));
    }
    FOR_EACH(id, schedule->gpus.ids, schedule->gpus.count) {
        json_array_append_new(gpus, json_string(id->text));
    }
    return OBJECT(
        {"name", json_string(schedule->name)},
        {"every_seconds", cadence->period_usec ? real(usec_to_seconds(cadence->period_usec)) : json_null()},
        {"when", json_string(schedule->when == WHEN_ALWAYS ? "always" : "idle")}, {"gpus", gpus},
        {"timeout_seconds", real(usec_to_seconds(schedule->timeout_usec))},
        {"jitter_seconds", real(usec_to_seconds(cadence->jitter_usec))},
        {"allow_exclusive", json_boolean(schedule->allow_exclusive)},
        {"cron", schedule->cron_text ? json_string(schedule->cron_text) : json_null()}, {"probes", probes},
        {"next_rounds", next});
}

static int print_schema(const Invocation *invocation) {
    if (invocation->word_count || invocation->flags[FLAG_CONFIG])
        return bad_usage(invocation, "--schema checks no file, so name none");
    AUTO(text_clear) Text out = {0};
    add_json(&out, config_schema(&probe_catalog));
    return print(&out, EXIT_SUCCESS);
}

static int run(const Invocation *invocation) {
    if (invocation->flags[FLAG_SCHEMA])
        return print_schema(invocation);
    if (invocation->word_count && invocation->flags[FLAG_CONFIG])
        return bad_usage(invocation, "name the file once");
    AUTO(config_unref_at) Config *config = NULL;
    int status =
        load_config(invocation->word_count ? invocation->words[0] : invocation->flags[FLAG_CONFIG], &config);
    if (status)
        return status;

    char path[PATH_MAX];
    COPY_PRINTABLE(path, config->path ? config->path : "The built-in config");
    AUTO(text_clear) Text out = {0};
    if (invocation->style.format == FORMAT_JSON) {
        json_t *schedules = json_array();
        FOR_EACH(schedule, config->schedules, config->schedule_count) {
            json_array_append_new(schedules, describe_schedule(schedule));
        }
        add_json(&out, json_pack("{si ss ss? so}", "format", 1, "version", MEMSONDE_VERSION, "path",
                                 config->path ? path : NULL, "schedules", schedules));
        return print(&out, EXIT_SUCCESS);
    }
    text_printf(&out, "%s is valid, and has %zu schedule%s.\n", path, config->schedule_count,
                config->schedule_count == 1 ? "" : "s");
    FOR_EACH(schedule, config->schedules,
             invocation->style.format == FORMAT_TABLE ? config->schedule_count : 0) {
        add_schedule_text(schedule, &out);
    }
    return print(&out, EXIT_SUCCESS);
}

const Command config_command = {
    .name = "config",
    .words = "[FILE]",
    .most_words = 1,
    .summary = "Check a config, and print its next rounds",
    .details = "Every fault is shown with its line and column, and the exit status is then 78.",
    .flags = TAKES(CONFIG) | TAKES(SCHEMA) | TAKES_FORMATS,
    .run = run,
};
