/* A part for each GPU, and then the summary: a row for each GPU, and a list that says each fault once. */
#include "output/table.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/string.h"
#include "output/brief.h"
#include "output/gpu_groups.h"
#include "output/gpu_row.h"
#include "output/report_text.h"
#include "output/run_table.h"

#define GAP 2
/* A job's name is cut to this before other columns give way to it. */
#define JOB_COLUMNS 12
#define CUT_MARK "..."

/* Negative if the rows are too wide. A column with no width is left out. */
static int spare_columns(const int *widths) {
    int spare = LINE_COLUMNS + GAP;
    FOR_EACH(width, widths, ROW_COLUMN_COUNT) {
        spare -= *width ? *width + GAP : 0;
    }
    return spare;
}

static void fit_columns(const Report *report, int *widths) {
    for (RowColumn column = 0; column < ROW_COLUMN_COUNT; column++) {
        size_t widest = widest_cell(report, column);
        widths[column] = widest ? (int)MAX(widest, strlen(row_headings[column])) : 0;
    }
    int whole_job = widths[ROW_JOB];
    widths[ROW_JOB] = MIN(whole_job, JOB_COLUMNS);
    for (RowColumn share = ROW_OF_PEAK; share <= ROW_OF_BASELINE && spare_columns(widths) < 0; share++)
        widths[share] = 0;
    widths[ROW_JOB] = MIN(whole_job, widths[ROW_JOB] + MAX(spare_columns(widths), 0));
}

/* The pods of one job differ at the end of their names. */
static const char *end_that_fits(const Text *cell, int width) {
    const char *end = cell->data + cell->length - (size_t)width + strlen(CUT_MARK);
    while ((*end & 0xc0) == 0x80) /* inside a UTF-8 character */
        end++;
    return end;
}

/* With no GPU, the headings. */
static void draw_row(const Report *report, const Terminal *terminal, const int *widths, const GpuView *gpu) {
    size_t blanks = 0; /* written only before a cell, so that no line ends in them */
    for (RowColumn column = 0; column < ROW_COLUMN_COUNT; column++) {
        if (widths[column] == 0)
            continue;
        AUTO(text_clear) Text cell = {0};
        if (gpu)
            word_cell(report, gpu, column, &cell);
        text_add(&cell, !gpu ? row_headings[column] : cell.length ? "" : "-");
        const char *mark = cell.length > (size_t)widths[column] ? CUT_MARK : "",
                   *words = *mark ? end_that_fits(&cell, widths[column]) : cell.data;
        size_t padding = (size_t)widths[column] - strlen(mark) - strlen(words);
        bool is_number = (column >= ROW_DRAM_READ && column <= ROW_SM_CLOCK) || column == ROW_PROVED;
        Ink ink = !gpu ? INK_DIM : column == ROW_HEALTH ? ink_of(gpu->health) : INK_PLAIN;
        text_repeat(terminal->out, " ", blanks + (is_number ? padding : 0));
        paint(terminal, ink, "%s%s", mark, words);
        blanks = GAP + (is_number ? 0 : padding);
    }
    text_add(terminal->out, "\n");
}

/* Ends with an empty line. Nothing if no GPU is in view. */
static void draw_rows(const Report *report, const Terminal *terminal) {
    if (report->gpu_count == 0)
        return;
    int widths[ROW_COLUMN_COUNT];
    fit_columns(report, widths);
    draw_row(report, terminal, widths, NULL);
    FOR_EACH(gpu, report->gpus, report->gpu_count) {
        draw_row(report, terminal, widths, gpu);
    }
    text_add(terminal->out, "\n");
}

/* A report on one round need not say when that round was. */
static bool fault_shows_time(const Report *report, const Fault *fault) {
    return fault->oldest->since_wall_usec && (report->view.probe_count == 0 || fault->oldest->is_from_record);
}

/* Figures and UUIDs differ from GPU to GPU, so a group shows those of its first. NULL for the others. */
static Text *add_entry(GpuGroups *list, const Text *title, const GpuView *gpu) {
    GpuGroup *group = gpu_groups_add(list, title, &gpu->state->gpu);
    return group->gpu_count == 1 ? &group->details : NULL;
}

static void gather_faults(const Report *report, const GpuView *gpu, Health health, GpuGroups *list) {
    FOR_EACH(fault, gpu->faults, gpu->fault_count) {
        if (fault->strongest->spec->health != health)
            continue;
        AUTO(text_clear) Text title = {0};
        word_fault(fault, &title);
        text_printf(&title, "%s; action: %s", finding_is_hint(fault->strongest) ? ", a hint" : "",
                    action_name(fault->strongest->action));
        Text *details = add_entry(list, &title, gpu);
        if (!details)
            continue;
        if (fault_shows_time(report, fault))
            text_printf(details, "Since %s. ", format_local_time(fault->oldest->since_wall_usec).text);
        word_fault_message(fault, gpu, details);
    }
}

/* Without these, a row could show a slow reading beside "healthy" and nothing would say why. */
static void gather_doubt(const GpuView *gpu, GpuGroups *list) {
    AUTO(text_clear) Text title = {0};
    if (gpu->doubt && !gpu->doubt->raised)
        word_doubt(gpu->doubt, &title);
    else if (!gpu->judged_by)
        text_add(&title, "there is no floor, baseline or peer to judge the speeds by.");
    if (title.length && gpu->health == HEALTH_HEALTHY)
        add_entry(list, &title, gpu);
}

static void gather_obstacle(const GpuView *gpu, GpuGroups *list) {
    if (!gpu->obstacle || findings_explain(gpu, gpu->obstacle))
        return;
    AUTO(text_clear) Text title = {0};
    text_add(&title, format_obstacle(gpu->obstacle).text);
    Text *details = add_entry(list, &title, gpu);
    if (details)
        word_obstacle(gpu, details);
}

static void draw_entry(const Terminal *terminal, const GpuGroup *group) {
    AUTO(text_clear) Text title = {0}, details = {0};
    word_gpu_group(group, &title);
    text_printf(&title, ": %s", group->words);
    paint_paragraph(terminal, INK_BOLD, MARGIN, text_string(&title));
    if (group->details.length == 0)
        return;
    if (group->gpu_count > 1)
        text_printf(&details, "On %s: ", gpu_title(group->gpus[0]).text);
    text_add(&details, text_string(&group->details));
    paint_paragraph(terminal, INK_PLAIN, INNER_MARGIN, text_string(&details));
}

/* Ends with an empty line. Nothing if all is well. */
static void draw_finding_list(const Report *report, const Terminal *terminal) {
    static const Health worst_first[] = {HEALTH_FAULTY, HEALTH_DEGRADED, HEALTH_HEALTHY};
    AUTO(gpu_groups_clear) GpuGroups list = {0};
    FOR_EACH(health, worst_first, ARRAY_SIZE(worst_first)) {
        FOR_EACH(gpu, report->gpus, report->gpu_count) {
            gather_faults(report, gpu, *health, &list);
        }
    }
    FOR_EACH(gpu, report->gpus, report->gpu_count) {
        gather_doubt(gpu, &list);
    }
    FOR_EACH(gpu, report->gpus, report->gpu_count) {
        gather_obstacle(gpu, &list);
    }

    FOR_EACH(group, list.items, list.count) {
        draw_entry(terminal, group);
    }
    text_add(terminal->out, list.count ? "\n" : "");
}

static void draw_identity(const Terminal *terminal, const Gpu *gpu) {
    paint(terminal, INK_BOLD, "%s: %s%s%s", gpu_title(gpu).text, gpu->uuid[0] ? gpu->model : "not identified",
          gpu_is_mig(gpu) ? ", " : "", gpu->mig_profile);
    text_add(terminal->out, "\n");
    if (gpu->uuid[0]) {
        paint(terminal, INK_DIM, "%s at %s%s%s", gpu_key(gpu), gpu->pci_bus_id,
              gpu->serial[0] ? ", serial " : "", gpu->serial);
        text_add(terminal->out, "\n\n");
    }
}

static Columns columns_for(const GpuView *gpu) {
    Columns columns = {0};
    FOR_EACH(run, gpu->runs, gpu->run_count) {
        size_t caption = run->result ? widest_caption(run->probe->probe.spec, run->result) : 0;
        columns.indent = MAX(columns.indent, MARGIN + strlen(run->probe->probe.name) + 2);
        columns.caption = MAX(columns.caption, caption);
    }
    return columns;
}

/* The options in which a probe differs from the others of its kind that were asked for with it. */
static void word_own_options(const View *view, const char *name, Text *out) {
    const Probe *own = NULL;
    FOR_EACH(probe, view->probes, view->probe_count) {
        own = equal((*probe)->name, name) ? *probe : own;
    }
    for (size_t i = 0; own && i < own->spec->option_count; i++) {
        bool differs = false;
        FOR_EACH(other, view->probes, view->probe_count) {
            differs |= (*other)->spec == own->spec &&
                       memcmp(&(*other)->options[i], &own->options[i], sizeof *own->options) != 0;
        }
        if (!differs)
            continue;
        text_printf(out, "%s%s=", out->length ? " " : "", own->spec->options[i].name);
        option_format(&own->spec->options[i], &own->options[i], out);
    }
}

static void draw_label(const View *view, const Terminal *terminal, const char *name) {
    AUTO(text_clear) Text options = {0};
    word_own_options(view, name, &options);
    if (options.length == 0)
        return;
    text_printf(terminal->out, "%*s", MARGIN, "");
    paint(terminal, INK_BOLD, "With %s:", options.data);
    text_add(terminal->out, "\n");
}

static void word_outcome(const Failure *failure, Text *out) {
    text_printf(out, "%s (%s): ", outcome_name(reason_outcome(failure->reason)),
                reason_name(failure->reason));
}

static void draw_run(const Report *report, const Terminal *terminal, Columns columns, const Run *run) {
    const ProbeIdentity *probe = &run->probe->probe;
    const Failure *failure = &run->summary->failure;
    AUTO(text_clear) Text note = {0};
    draw_label(&report->view, terminal, probe->name);
    text_printf(terminal->out, "%*s%-*s", MARGIN, "", (int)columns.indent - MARGIN, probe->name);
    if (run->result)
        draw_readings(terminal, columns, probe->spec, run->result);
    else
        word_outcome(failure, &note);

    text_add(&note, summary_message(run->summary));
    bool is_busy = run->summary->load == LOAD_BUSY, shows_age = report->view.probe_count == 0;
    if (run->result && (is_busy || shows_age))
        text_printf(&note, "%smeasured%s", note.length ? "; " : "",
                    !is_busy                           ? ""
                    : run->summary->found_quiet_moment ? " beside a job, at a quiet moment"
                                                       : " beside a job, as a lower bound");
    if (shows_age)
        text_printf(&note, "%s %s", run->result && !is_busy ? "" : ",",
                    format_relative_time(run->wall_usec, report->now_wall_usec).text);
    if (note.length) {
        text_printf(terminal->out, "%*s", run->result ? (int)columns.indent : 0, "");
        paint_wrapped(terminal, is_error(failure) ? INK_RED : INK_DIM, columns.indent, columns.indent,
                      text_string(&note));
    }
    if (run->result)
        draw_tables(terminal, columns.indent, probe->spec, run->result);
}

/* What stopped the whole round is said once, with the verdict. */
static bool has_runs_to_draw(const GpuView *gpu) {
    FOR_EACH(run, gpu->runs, gpu->run_count) {
        if (run->result || !gpu->obstacle || !equal(run->summary->failure.message, gpu->obstacle->message))
            return true;
    }
    return false;
}

/* Whether the run would be drawn in the same words as `other`, which is a skip or an error. */
static bool ended_alike(const Report *report, const Run *run, const Run *other) {
    const Failure *failure = &run->summary->failure;
    return failure->reason == other->summary->failure.reason &&
           equal(failure->message, other->summary->failure.message) &&
           (report->view.probe_count > 0 ||
            equal(format_relative_time(run->wall_usec, report->now_wall_usec).text,
                  format_relative_time(other->wall_usec, report->now_wall_usec).text));
}

/* A skip or an error that several probes share is drawn once, at the first of them. False if it is not
 * shared. */
static bool draw_shared_failure(const Report *report, const Terminal *terminal, const GpuView *gpu,
                                const Run *run) {
    AUTO(text_clear) Text line = {0};
    size_t count = 0;
    FOR_EACH(other, gpu->runs, gpu->run_count) {
        if (!ended_alike(report, other, run))
            continue;
        if (other < run)
            return true;
        text_printf(&line, "%s%s", count++ ? ", " : "", other->probe->probe.name);
    }
    if (count < 2)
        return false;

    const Failure *failure = &run->summary->failure;
    text_add(&line, ": ");
    word_outcome(failure, &line);
    text_add(&line, failure->message);
    if (report->view.probe_count == 0)
        text_printf(&line, ", %s", format_relative_time(run->wall_usec, report->now_wall_usec).text);
    text_repeat(terminal->out, " ", MARGIN);
    paint_wrapped(terminal, is_error(failure) ? INK_RED : INK_DIM, MARGIN, INNER_MARGIN, text_string(&line));
    return true;
}

static void draw_runs(const Report *report, const Terminal *terminal, const GpuView *gpu) {
    Columns columns = columns_for(gpu);
    FOR_EACH(run, gpu->runs, gpu->run_count) {
        if (run->result || !draw_shared_failure(report, terminal, gpu, run))
            draw_run(report, terminal, columns, run);
    }
    text_add(terminal->out, "\n");
}

void draw_fault(const Terminal *terminal, const char *title, const Fault *fault, const GpuView *gpu) {
    AUTO(text_clear) Text message = {0};
    word_fault_message(fault, gpu, &message);
    paint_paragraph(terminal, INK_BOLD, MARGIN, title);
    paint_paragraph(terminal, INK_PLAIN, INNER_MARGIN, text_string(&message));
    text_printf(terminal->out, "%*sAction: %s\n", INNER_MARGIN, "", action_name(fault->strongest->action));
}

static void word_verdict_and_obstacle(const Report *report, const GpuView *gpu, bool has_drawn_runs,
                                      Text *out) {
    const Failure *obstacle = gpu->obstacle;
    bool is_the_cause = gpu->health == HEALTH_UNKNOWN;
    if (!obstacle || gpu->health == HEALTH_HEALTHY || findings_explain(gpu, obstacle)) {
        word_verdict(report, gpu, out);
    } else if (has_drawn_runs && !is_about_record(obstacle) && !is_about_proof(obstacle) &&
               obstacle != &gpu->state->seen.why_unproved) {
        word_verdict(report, gpu, out);
        if (is_the_cause || is_error(obstacle))
            text_printf(out, " %s", reason_advice(obstacle->reason));
    } else {
        if (!is_the_cause) {
            word_verdict(report, gpu, out);
            text_add(out, is_about_record(obstacle) ? " Also, " : " In the last round, ");
        }
        text_printf(out, "%s (%s): ",
                    obstacle->reason == REASON_STATE_UNWRITABLE ? "its findings can't be stored"
                    : is_about_record(obstacle)                 ? "its stored findings are not known"
                    : is_about_proof(obstacle)                  ? "its health is not proved"
                    : is_error(obstacle)                        ? "the run failed"
                                                                : "it was skipped",
                    reason_name(obstacle->reason));
        word_obstacle(gpu, out);
    }
}

static void draw_verdict(const Report *report, const Terminal *terminal, const GpuView *gpu,
                         bool has_drawn_runs) {
    Health health = gpu->health;
    AUTO(text_clear) Text words = {0};
    word_verdict_and_obstacle(report, gpu, has_drawn_runs, &words);
    word_age_of_verdict(report, gpu, &words);

    text_printf(terminal->out, "%*s", MARGIN, "");
    paint(terminal, ink_of(health), "%s", health_name(health));
    text_add(terminal->out, ": ");
    paint_wrapped(terminal, INK_PLAIN, MARGIN + strlen(health_name(health)) + 2, INNER_MARGIN,
                  text_string(&words));

    FOR_EACH(fault, gpu->faults, gpu->fault_count) {
        AUTO(text_clear) Text title = {0};
        word_fault(fault, &title);
        if (fault_shows_time(report, fault))
            text_printf(&title, ", since %s", format_local_time(fault->oldest->since_wall_usec).text);
        draw_fault(terminal, text_string(&title), fault, gpu);
    }
}

static void draw_gpu(const Report *report, const Terminal *terminal, const GpuView *gpu) {
    draw_identity(terminal, &gpu->state->gpu);
    bool has_runs = has_runs_to_draw(gpu);
    if (has_runs)
        draw_runs(report, terminal, gpu);
    draw_verdict(report, terminal, gpu, has_runs);
    text_add(terminal->out, "\n");
}

static void draw_next_rounds(const Report *report, Text *out) {
    const DaemonStatus *daemon = &report->snapshot->daemon;
    FOR_EACH(next, daemon->next_rounds, daemon->next_round_count) {
        text_printf(out, "Next round of \"%s\": %s\n", next->schedule, format_next_round(report, next).text);
    }
}

static void draw_plans(const Report *report, bool is_summary, Text *out) {
    const Snapshot *snapshot = report->snapshot;
    size_t start = out->length;
    FOR_EACH(hold, snapshot->daemon.holds.items, snapshot->daemon.holds.count) {
        /* The rows name its job. */
        if (is_summary && hold->scope == HOLD_JOB && hold->job[0])
            continue;
        text_printf(out, "Hold \"%s\": ", hold->name);
        word_hold(hold, out);
        text_add(out, "\n");
    }
    if (!is_summary && report->view.probe_count == 0)
        draw_next_rounds(report, out);
    text_add(out, out->length > start ? "\n" : "");
}

void draw_heading(const Report *report, const Terminal *terminal) {
    const char *driver = report->snapshot->driver_version;
    paint(terminal, INK_DIM, "memsonde " MEMSONDE_VERSION " on %s%s%s, %s", hostname().text,
          driver[0] ? ", driver " : "", driver, format_local_time(report->now_wall_usec).text);
    text_add(terminal->out, "\n");
}

static void draw_notice(const char *notice, Text *out) {
    paint_wrapped(&(Terminal){out}, INK_PLAIN, 0, 0, notice);
}

static void draw_machine_verdict(const Report *report, const Terminal *terminal) {
    notices_for_each(report, draw_notice, terminal->out);
    AUTO(text_clear) Text words = {0};
    word_machine_trouble(report, &words);
    if (words.length)
        paint_wrapped(terminal, INK_PLAIN, 0, 0, text_string(&words));

    text_clear(&words);
    word_brief(report, LINE_COLUMNS, true, &words);
    paint(terminal, ink_of(report->health), "%s", text_string(&words));
    text_add(terminal->out, "\n");
}

void report_table(const Report *report, bool colour, Text *out) {
    Terminal terminal = {out, colour};
    draw_heading(report, &terminal);
    text_add(out, "\n");
    FOR_EACH(gpu, report->gpus, report->gpu_count) {
        draw_gpu(report, &terminal, gpu);
    }
    draw_plans(report, false, out);

    /* Only the rows have the clock, the links and the job that the daemon last saw. */
    if (report->gpu_count > 1 || report->view.probe_count == 0)
        draw_rows(report, &terminal);
    if (report->gpu_count > 1)
        draw_finding_list(report, &terminal);
    draw_machine_verdict(report, &terminal);
}

void report_summary(const Report *report, bool colour, Text *out) {
    Terminal terminal = {out, colour};
    draw_heading(report, &terminal);
    text_add(out, "\n");
    draw_rows(report, &terminal);
    draw_finding_list(report, &terminal);
    draw_plans(report, true, out);
    draw_machine_verdict(report, &terminal);
}
