#include "fleet/comparison.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "fleet/host_list.h"
#include "model/gpu_model.h"
#include "model/json_fields.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The DRAM of healthy cards reads nearly alike. */
#define DRAM_LIMIT 0.02
/* The reference leaves out the fastest card in this many, so that it does not rise with the fleet's size. */
#define LUCKY_ONE_IN 50
/* Of a normal distribution, in standard deviations above the median. */
#define UPPER_QUARTILE 0.6745
#define RARE_ONE_IN 4
/* Not all, because a loss near the limit leaves a card or two on its good side. */
#define SLOW_MACHINE_SHARE 0.75
/* A finding ends only this far above its floor, so every healthy card must be able to get there. */
#define CLEARING_MARGIN 0.01
/* With fewer cards alike than this, a fleet is mixed by design. */
#define USUAL_SHARE 0.75
/* As between the power limits in one machine. */
#define SUPPLY_TOLERANCE 0.02
#define FLOOR_STEPS 200

/* A machine has the name that was expected, or else its host name. New machines may all be called
 * "localhost", and then their labels name them. */
static void name_machines(Fleet *fleet) {
    json_auto_t *first_by_hostname = json_object(), *repeated = json_object(), *name_by_label = json_object();
    FOR_EACH(report, fleet->reports, fleet->report_count) {
        if (!report->origin.label[0] || report->absence[0])
            continue;
        if (!json_object_get(first_by_hostname, report->hostname))
            json_object_set_new(first_by_hostname, report->hostname,
                                count((size_t)(report - fleet->reports)));
        const FleetReport *first = &fleet->reports[(size_t)number_in(first_by_hostname, report->hostname)];
        if (first->origin.label != report->origin.label &&
            (!report->gpu_count || first->first_uuid != report->first_uuid))
            json_object_set_new(repeated, report->hostname, json_true());
    }
    FOR_EACH(report, fleet->reports, fleet->report_count) {
        const char *label = report->origin.label, *name = host_names_find(fleet->expected_hosts, label);
        if (!name && label[0] && json_object_get(repeated, report->hostname))
            name = label;
        report->machine = fleet_string(fleet, name ?: host_names_find(fleet->expected_hosts, report->hostname) ?: report->hostname);
        if (label[0] && !report->absence[0])
            json_object_set_new(name_by_label, label, json_string(report->machine));
    }
    FOR_EACH(report, fleet->reports, fleet->report_count) {
        if (report->absence[0] && json_object_get(name_by_label, report->origin.label))
            report->machine = fleet_string(fleet, string_in(name_by_label, report->origin.label));
    }
}

static int by_key_and_time(const void *left, const void *right) {
    const FleetGpu *a = ((const Member *)left)->gpu, *b = ((const Member *)right)->gpu;
    return strcmp(gpu_key(&a->id), gpu_key(&b->id)) ?: ORDER(a->report->wall_usec, b->report->wall_usec) ?: ORDER(a, b);
}

/* The instances of a card stay together, even where many machines have one name. */
static int by_place(const void *left, const void *right) {
    const Member *one = left, *other = right;
    const Gpu *a = &one->gpu->id, *b = &other->gpu->id;
    return strverscmp(one->machine, other->machine) ?: ORDER(a->index, b->index) ?: strcmp(a->uuid, b->uuid)
               ?: ORDER(a->mig_instance_id, b->mig_instance_id) ?: ORDER(a, b);
}

static int by_machine_and_time(const void *left, const void *right) {
    const FleetReport *a = *(FleetReport *const *)left, *b = *(FleetReport *const *)right;
    return strverscmp(a->machine, b->machine) ?: ORDER(a->wall_usec, b->wall_usec) ?: ORDER(a, b);
}

static void collect_members(Comparison *comparison) {
    Fleet *fleet = comparison->fleet;
    Member *members = comparison->members = allocate(fleet->gpu_count, sizeof *members), *last = NULL;
    FOR_EACH(report, fleet->reports, fleet->report_count) {
        for (size_t i = report->first_gpu; i < report->first_gpu + report->gpu_count; i++) {
            fleet->gpus[i].report = report;
            members[i] = (Member){report->machine, &fleet->gpus[i]};
        }
    }
    qsort(members, fleet->gpu_count, sizeof *members, by_key_and_time);
    FOR_EACH(record, members, fleet->gpu_count) {
        if (!last || !record->gpu->id.uuid[0] || !equal(gpu_key(&last->gpu->id), gpu_key(&record->gpu->id))) {
            last = &members[comparison->member_count++];
            *last = *record;
            continue;
        }
        FleetReport *older = last->gpu->report;
        older->has_old_gpu = true;
        /* The same report twice is no before and after, and one without speeds is a poor one. */
        if (older->wall_usec < record->gpu->report->wall_usec &&
            (!last->before || (!last->before->speed_count && last->gpu->speed_count)))
            last->before = last->gpu;
        *last = (Member){record->machine, record->gpu, last->before};
    }
    qsort(members, comparison->member_count, sizeof *members, by_place);
}

/* A card that was missing stays so until the driver lists more, or the bus is checked again. And a test of
 * some cards does not lower the count that was expected. */
static void inherit_shortage(FleetReport *report, const FleetReport *earlier) {
    if (!report->missing_cards && report->cards_listed <= earlier->cards_listed)
        report->missing_cards = earlier->missing_cards;
    if (report->is_partial && !report->cards_expected)
        report->cards_expected = earlier->cards_expected;
}

/* Two whole reports that share no card may be of two machines, unless a label or the list of hosts gives the
 * name. */
static bool may_be_several(const Machine *machine) {
    size_t whole = 0;
    bool is_named = false, has_two_names = false;
    FOR_EACH(report, machine->reports, machine->report_count) {
        whole += (*report)->first_uuid && !(*report)->is_partial && !(*report)->has_old_gpu;
        is_named |= (*report)->origin.label[0] != '\0';
        has_two_names |= (*report)->first_uuid &&
                         (*report)->hostname != machine->reports[machine->report_count - 1]->hostname;
    }
    return whole > 1 && (!is_named || has_two_names);
}

/* A name alone replaces no report that has GPUs, since several machines may have that name. An absence has no
 * time, so it counts if nothing of its machine was read after it. */
static void drop_replaced_reports(Machine *machine) {
    const FleetReport *newest = machine->reports[machine->report_count - 1], *last_read = newest,
                      *earlier = machine->reports[0];
    FOR_EACH(report, machine->reports, machine->report_count) {
        last_read = MAX(last_read, *report);
        inherit_shortage(*report, earlier);
        earlier = (*report)->cards_listed || !earlier->cards_listed ? *report : earlier;
    }
    size_t kept = 0;
    FOR_EACH(each, machine->reports, machine->report_count) {
        FleetReport *report = *each;
        bool is_old = report->has_old_gpu || !report->first_uuid ||
                      (!machine->may_be_several && newest->cards_listed > report->cards_listed);
        report->is_replaced = report->absence[0] ? report != last_read : report != newest && is_old;
        if (!report->is_replaced)
            machine->reports[kept++] = report;
    }
    machine->report_count = kept;
}

/* A card is retired when a newer report has another at its address. A card without a UUID can't be found
 * again in a later report, so it goes with its own. */
static void retire_cards(Machine *machine) {
    json_auto_t *times = json_object(), *uuids = json_object();
    FOR_EACH(member, machine->members, machine->member_count) {
        const Gpu *id = &member->gpu->id;
        uint64_t wall_usec = member->gpu->report->wall_usec;
        if (id->uuid[0] && id->pci_bus_id[0] && !machine->may_be_several &&
            !(number_in(times, id->pci_bus_id) > (double)wall_usec)) {
            json_object_set_new(times, id->pci_bus_id, count(wall_usec));
            json_object_set_new(uuids, id->pci_bus_id, json_string(id->uuid));
        }
    }
    size_t kept = 0;
    FOR_EACH(member, machine->members, machine->member_count) {
        const FleetGpu *gpu = member->gpu;
        bool is_retired = number_in(times, gpu->id.pci_bus_id) > (double)gpu->report->wall_usec &&
                          !equal(string_in(uuids, gpu->id.pci_bus_id), gpu->id.uuid);
        if (!is_retired && (gpu->id.uuid[0] || !gpu->report->is_replaced))
            machine->members[kept++] = *member;
    }
    machine->member_count = kept;
}

static void collect_machines(Comparison *comparison) {
    const Fleet *fleet = comparison->fleet;
    FleetReport **reports = comparison->reports = allocate(fleet->report_count, sizeof(FleetReport *));
    for (size_t i = 0; i < fleet->report_count; i++)
        reports[i] = &fleet->reports[i];
    qsort((void *)reports, fleet->report_count, sizeof(FleetReport *), by_machine_and_time);

    size_t kept = 0;
    for (size_t next_report = 0, next_member = 0; next_report < fleet->report_count;) {
        Machine *machine = ARRAY_APPEND(comparison->machines, comparison->machine_count);
        *machine =
            (Machine){reports[next_report]->machine, &reports[next_report], &comparison->members[kept]};
        while (next_report < fleet->report_count && reports[next_report]->machine == machine->name)
            machine->reports[machine->report_count++] = reports[next_report++];
        while (next_member < comparison->member_count &&
               comparison->members[next_member].machine == machine->name)
            machine->members[machine->member_count++] = comparison->members[next_member++];
        machine->may_be_several = may_be_several(machine);
        drop_replaced_reports(machine);
        retire_cards(machine);
        kept += machine->member_count;
    }
    comparison->member_count = kept;
}

static double limit_of(const FleetSeries *series) {
    return series->is_dram ? DRAM_LIMIT : series->probe->peer_tolerance;
}

static double speed_ratio(const FleetSeries *series, const Speed *speed, const Speed *other) {
    return reading_speed_ratio(
        series->spec, &(Reading){.value = speed->value, .clock_hertz = speed->clock_hertz}, other->value,
        metric_per_cycle(series->spec->metric, other->value, other->clock_hertz));
}

static int by_share(const void *left, const void *right) {
    const Speed *a = *(Speed *const *)left, *b = *(Speed *const *)right;
    return ORDER(a->share, b->share) ?: ORDER(a->value, b->value);
}

/* One reading above a card's own baseline is not its steady speed. */
static Speed steady(const FleetSeries *series, Speed speed) {
    double excess = fmax(1, speed.baseline_ratio);
    speed.value *= series->spec->metric->direction == HIGHER_IS_BETTER ? 1 / excess : excess;
    return speed;
}

/* The fast end of the speeds. This uses their shares as scratch space. */
static Speed find_reference(const FleetSeries *series, Speed **speeds, size_t speed_count) {
    FOR_EACH(speed, speeds, speed_count) {
        Speed own = steady(series, **speed);
        double value = series->spec->rules & RULE_PER_CYCLE
                           ? metric_per_cycle(series->spec->metric, own.value, own.clock_hertz)
                           : own.value;
        (*speed)->share = series->spec->metric->direction == HIGHER_IS_BETTER ? value : -value;
    }
    qsort((void *)speeds, speed_count, sizeof(Speed *), by_share);
    return steady(series, *speeds[speed_count - 1 - speed_count / LUCKY_ONE_IN]);
}

static bool has_ecc_off(const Member *member) {
    return equal(member->gpu->traits[TRAIT_ECC], "off");
}

static void distribute(const Fleet *fleet, Group *group, size_t series_index, bool is_ecc_usually_off) {
    const FleetSeries *series = &fleet->series[series_index];
    Distribution *all = &group->distributions[series_index];
    AUTO_FREE Speed **candidates = allocate(group->member_count, sizeof(Speed *));
    size_t candidate_count = 0;
    const char *first_card = NULL;
    all->limit = NAN;
    FOR_EACH(member, group->members, group->member_count) {
        Speed *speed = fleet_gpu_speed((*member)->gpu, series_index);
        if (!speed)
            continue;
        *ARRAY_APPEND(all->speeds, all->count) = speed;
        /* GDDR is a fifth faster without ECC, which must not make outliers of the cards that have it. */
        if (is_ecc_usually_off || !has_ecc_off(*member))
            candidates[candidate_count++] = speed;
        first_card = first_card ?: (*member)->gpu->id.uuid;
        all->limit = equal(first_card, (*member)->gpu->id.uuid) ? all->limit : limit_of(series);
    }
    if (!all->count)
        return;
    Speed reference = candidate_count ? find_reference(series, candidates, candidate_count)
                                      : find_reference(series, all->speeds, all->count);
    FOR_EACH(speed, all->speeds, all->count) {
        (*speed)->share = speed_ratio(series, *speed, &reference);
    }
    qsort((void *)all->speeds, all->count, sizeof(Speed *), by_share);
    const Speed *middle = all->speeds[all->count / 2], *quartile = all->speeds[all->count * 3 / 4];
    all->reference = reference.value;
    all->median = middle->value;
    all->spread = isnan(all->limit) ? NAN : (quartile->share / middle->share - 1) / UPPER_QUARTILE;
}

/* Healthy cards trade one operation against another, but slow DRAM loses in all of them. So its loss is that
 * of the least affected one, or of any one that is beyond the tolerance between peers. */
static void find_slow_speeds(const Fleet *fleet, Group *group, Member *member) {
    const Speed *least_affected = NULL;
    FOR_EACH(speed, member->gpu->speeds, member->gpu->speed_count) {
        if (fleet->series[speed->series].is_dram && !isnan(group->distributions[speed->series].limit) &&
            (!least_affected || speed->share > least_affected->share))
            least_affected = speed;
    }
    bool is_all_dram_slow = least_affected && 1 - least_affected->share > DRAM_LIMIT;
    FOR_EACH(speed, member->gpu->speeds, member->gpu->speed_count) {
        const FleetSeries *series = &fleet->series[speed->series];
        Distribution *distribution = &group->distributions[speed->series];
        if (isnan(distribution->limit))
            continue;
        member->is_compared = true;
        speed->is_slow =
            (series->is_dram && is_all_dram_slow) || 1 - speed->share > series->probe->peer_tolerance;
        distribution->outlier_count += speed->is_slow;
        if (speed->is_slow && (!member->slowest || speed->share < member->slowest->share))
            member->slowest = speed;
    }
    member->slowest = is_all_dram_slow ? least_affected : member->slowest;
}

static double change_of(const Fleet *fleet, const Member *member, const Speed *speed, bool *ret_is_large) {
    const FleetSeries *series = &fleet->series[speed->series];
    const Speed *before = member->before ? fleet_gpu_speed(member->before, speed->series) : NULL;
    double ratio = before ? speed_ratio(series, speed, before) : NAN;
    *ret_is_large = 1 - fmin(ratio, 1 / ratio) > limit_of(series);
    return ratio;
}

double notable_change(const Fleet *fleet, const Member *member, const Speed *speed) {
    bool is_large;
    double ratio = change_of(fleet, member, speed, &is_large);
    return is_large || speed == fleet_gpu_main_speed(fleet, member->gpu) ? ratio : NAN;
}

static bool trait_values_differ(Trait trait, const char *one, const char *other) {
    if (!one[0] || !other[0] || one == other)
        return false;
    if (trait == TRAIT_MEMORY_CLOCK || trait == TRAIT_SM_CLOCK)
        return !(trait == TRAIT_SM_CLOCK ? same_sm_clock : same_memory_clock)(strtod(one, NULL),
                                                                              strtod(other, NULL));
    return true;
}

bool trait_has_changed(const Member *member, Trait trait) {
    return trait_values_differ(trait, member->before->traits[trait], member->gpu->traits[trait]);
}

static size_t tally_of(const Group *group, Trait trait, const char *value) {
    return value ? (size_t)json_integer_value(json_object_get(group->tallies[trait], value)) : 0;
}

const char *usual_if_set_apart(const Comparison *comparison, const Member *member, Trait trait) {
    const Group *group = &comparison->groups[member->gpu->group];
    const char *own = member->gpu->traits[trait], *usual = group->usual[trait];
    bool is_rare = tally_of(group, trait, own) * RARE_ONE_IN < group->totals[trait];
    return usual && is_rare && trait_values_differ(trait, own, usual) ? usual : NULL;
}

static void judge_member(Comparison *comparison, Group *group, Member *member, bool is_dram_usual) {
    const Fleet *fleet = comparison->fleet;
    const FleetGpu *gpu = member->gpu;
    member->is_not_measured =
        gpu->health == HEALTH_UNKNOWN || !(is_dram_usual ? gpu->has_dram_reading : gpu->has_reading);
    find_slow_speeds(fleet, group, member);
    member->has_fault = (gpu->health == HEALTH_DEGRADED || gpu->health == HEALTH_FAULTY) &&
                        !(member->slowest && gpu->finding_count && is_about_speed(gpu->findings));
    member->has_changed = member->before && (member->before->health != gpu->health ||
                                             member->before->report->machine != member->machine);
    FOR_EACH(speed, gpu->speeds, gpu->speed_count) {
        bool is_large, has_fallen = change_of(fleet, member, speed, &is_large) < 1;
        member->has_changed |= is_large;
        member->has_slowed |= is_large && has_fallen;
        comparison->oldest_wall_usec = MIN(comparison->oldest_wall_usec ?: USEC_NEVER, speed->wall_usec);
        comparison->newest_wall_usec = MAX(comparison->newest_wall_usec, speed->wall_usec);
    }
    member->health = health_worse(gpu->health, member->slowest || member->has_slowed ? HEALTH_DEGRADED
                                               : member->is_not_measured             ? HEALTH_UNKNOWN
                                                                                     : HEALTH_HEALTHY);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const char *value = gpu->traits[trait];
        if (member->slowest || !value[0])
            continue;
        group->tallies[trait] = group->tallies[trait] ?: json_object();
        json_object_set_new(group->tallies[trait], value, count(tally_of(group, trait, value) + 1));
        group->totals[trait]++;
        if (tally_of(group, trait, value) > tally_of(group, trait, group->usual[trait]))
            group->usual[trait] = value;
    }
}

/* Whether any number in the one value, such as "PCIe 4 x16", is under its counterpart in the other. */
static bool falls_short(const char *value, const char *usual) {
    for (char *rest = NULL, *usual_rest = NULL;
         (value = strpbrk(value, "0123456789")) && (usual = strpbrk(usual, "0123456789"));
         value = rest, usual = usual_rest)
        if (strtod(value, &rest) < (1 - SUPPLY_TOLERANCE) * strtod(usual, &usual_rest))
            return true;
    return false;
}

/* A machine judges its cards by the best of them, so it misses only what they all lack. */
static void judge_supply(Fleet *fleet, const Group *group, Trait trait, const char *name) {
    const char *usual = group->usual[trait];
    if (!usual || (double)tally_of(group, trait, usual) < USUAL_SHARE * (double)group->totals[trait])
        return;
    json_auto_t *supplied = json_object();
    FOR_EACH(member, group->members, group->member_count) {
        if ((*member)->gpu->traits[trait][0] && !falls_short((*member)->gpu->traits[trait], usual))
            json_object_set_new(supplied, (*member)->machine, json_true());
    }
    FOR_EACH(member, group->members, group->member_count) {
        FleetGpu *gpu = (*member)->gpu;
        if (!gpu->traits[trait][0] || json_object_get(supplied, (*member)->machine) ||
            strstr(gpu->report->ignored ?: "", name))
            continue;
        const char *message = fleet_printf(fleet, "It has %s, where most cards of its model have %s.",
                                           gpu->traits[trait], usual);
        fleet_gpu_add_finding(gpu, (FleetFinding){finding_lists, fleet_string(fleet, name),
                                                  fleet_string(fleet, ""), action_name(ACTION_INSPECT),
                                                  message, HEALTH_DEGRADED, name});
        (*member)->health = health_worse((*member)->health, HEALTH_DEGRADED);
        (*member)->has_fault = true;
    }
}

/* Some words are not models to the config. */
static bool can_be_a_key(const char *model) {
    for (const char *byte = model; *byte; byte++)
        if (*byte & 0x80)
            return false;
    return skip_blanks(model)[0] && !equal_folded(model, "default") && !equal(model, "<<");
}

/* A report lacks the width of the bus, but its peak and its clock give it. Without them, the higher floor
 * counts. */
static double floor_in_force(const FleetGpu *gpu) {
    unsigned bus_bits = (unsigned)fmin(round(4 * gpu->dram_peak / gpu->peak_memory_hertz), UINT16_MAX);
    double built_in = gpu_model_find(gpu->id.model)->floor;
    return gpu->has_configured_floor ? INFINITY
           : built_in > 0            ? built_in
                                     : gpu_generic_floor(gpu_memory_type(gpu->id.model, bus_bits));
}

/* The config has one floor for a model, in any letter case and at any clock. The first group of the model
 * gets it. */
static double suggest_floor(const Comparison *comparison, const Group *group) {
    AUTO_FREE double *shares = NULL;
    size_t card_count = 0;
    double in_force = 0;
    FOR_EACH(member, comparison->members, comparison->member_count) {
        const FleetGpu *gpu = member->gpu;
        if (gpu_is_mig(&gpu->id) || !equal_folded(gpu->id.model, group->example->model))
            continue;
        if (&comparison->groups[gpu->group] < group)
            return NAN;
        double least = NAN;
        FOR_EACH(speed, gpu->speeds, gpu->speed_count) {
            if (comparison->fleet->series[speed->series].has_floor)
                least = fmin(least, speed->value / gpu->dram_peak);
        }
        if (member->health == HEALTH_HEALTHY && !isnan(least))
            *ARRAY_APPEND(shares, card_count) = least;
        in_force = fmax(in_force, floor_in_force(gpu));
    }
    if (card_count < FLOOR_CARDS_MIN || gpu_is_mig(group->example) || !can_be_a_key(group->example->model))
        return NAN;
    double usual = median(shares, card_count), slowest = shares[0];
    double share =
        floor(FLOOR_STEPS * fmin(usual * (1 - DRAM_LIMIT), slowest / (1 + CLEARING_MARGIN))) / FLOOR_STEPS;
    return share > in_force && share < 1 ? share : NAN;
}

/* A GPU whose peak clock is lower than most, or unknown, joins the largest group of its kind. A few faster
 * cards stay apart, or all the others would fail. */
static void collect_groups(Comparison *comparison) {
    size_t sizes[FLEET_GROUPS_MAX] = {0};
    const FleetGpu *of_largest[FLEET_GROUPS_MAX] = {NULL};
    FOR_EACH(member, comparison->members, comparison->member_count) {
        const FleetGpu *gpu = member->gpu, *other = of_largest[gpu->kind];
        sizes[gpu->group] += gpu->peak_memory_hertz > 0;
        size_t most = other ? sizes[other->group] : 0;
        if (sizes[gpu->group] > most ||
            (other && sizes[gpu->group] == most && gpu->peak_memory_hertz > other->peak_memory_hertz))
            of_largest[gpu->kind] = gpu;
    }
    comparison->group_count = json_object_size(comparison->fleet->groups);
    comparison->groups = allocate(comparison->group_count, sizeof(Group));
    FOR_EACH(member, comparison->members, comparison->member_count) {
        FleetGpu *gpu = member->gpu;
        const FleetGpu *usual = of_largest[gpu->kind];
        if (usual && !(gpu->peak_memory_hertz > usual->peak_memory_hertz))
            gpu->group = usual->group;
        Group *group = &comparison->groups[gpu->group];
        *ARRAY_APPEND(group->members, group->member_count) = member;
        group->example = &gpu->id;
        group->peak_memory_hertz = fmax(group->peak_memory_hertz, gpu->peak_memory_hertz);
    }
}

static void judge_groups(Comparison *comparison) {
    Fleet *fleet = comparison->fleet;
    FOR_EACH(group, comparison->groups, comparison->group_count) {
        size_t ecc_off_count = 0, dram_count = 0;
        FOR_EACH(member, group->members, group->member_count) {
            ecc_off_count += has_ecc_off(*member);
            dram_count += (*member)->gpu->has_dram_reading;
        }
        group->distributions = allocate(fleet->series_count, sizeof(Distribution));
        for (size_t i = 0; i < fleet->series_count; i++)
            distribute(fleet, group, i, 2 * ecc_off_count > group->member_count);
        FOR_EACH(member, group->members, group->member_count) {
            judge_member(comparison, group, *member, 2 * dram_count > group->member_count);
        }
        judge_supply(fleet, group, TRAIT_NVLINKS, "few_nvlinks");
        judge_supply(fleet, group, TRAIT_POWER_LIMIT, "low_power_limit");
        judge_supply(fleet, group, TRAIT_LINK, "narrow_link");
    }
    FOR_EACH(group, comparison->groups, comparison->group_count) {
        group->floor = group->member_count ? suggest_floor(comparison, group) : NAN;
    }
}

static int by_loss(const void *left, const void *right) {
    return ORDER((*(Member *const *)left)->slowest->share, (*(Member *const *)right)->slowest->share);
}

static void find_slow_machine(Machine *machine) {
    AUTO_FREE Member **outliers = allocate(machine->member_count, sizeof(Member *));
    bool is_judged[FLEET_GROUPS_MAX] = {false};
    FOR_EACH(first, machine->members, machine->member_count) {
        if (!first->slowest || is_judged[first->gpu->group] || machine->typical)
            continue;
        is_judged[first->gpu->group] = true;
        size_t like_count = 0, outlier_count = 0;
        bool has_other_card = false; /* the instances of one slow card are no slow machine */
        FOR_EACH(member, machine->members, machine->member_count) {
            like_count += member->gpu->group == first->gpu->group;
            if (member->gpu->group != first->gpu->group || !member->slowest)
                continue;
            outliers[outlier_count++] = member;
            has_other_card |= !equal(member->gpu->id.uuid, first->gpu->id.uuid);
        }
        if (!has_other_card || (double)outlier_count < SLOW_MACHINE_SHARE * (double)like_count)
            continue;
        FOR_EACH(outlier, outliers, outlier_count) {
            (*outlier)->is_in_slow_machine = true;
        }
        qsort((void *)outliers, outlier_count, sizeof(Member *), by_loss);
        machine->typical = outliers[outlier_count / 2];
        machine->like_count = like_count;
        machine->outlier_count = outlier_count;
    }
}

static uint32_t count_cards(const Machine *machine) {
    uint32_t cards = 0;
    FOR_EACH(member, machine->members, machine->member_count) {
        cards += is_another_card(member > machine->members ? member[-1].gpu : NULL, member->gpu);
    }
    return cards;
}

/* Machines are alike if their first GPUs are. For each kind, this finds the count of cards that more than
 * half of its machines have, or 0. */
static void find_usual_cards(const Comparison *comparison, uint32_t usual[FLEET_GROUPS_MAX]) {
    AUTO_FREE uint32_t(*votes)[GPUS_MAX + 1] =
        allocate(json_object_size(comparison->fleet->kinds), sizeof *votes);
    uint32_t totals[FLEET_GROUPS_MAX] = {0};
    FOR_EACH(machine, comparison->machines, comparison->machine_count) {
        FOR_EACH(report, machine->reports, machine->report_count) {
            /* One of several reports may be a whole machine or a part of one, so only the driver's count
             * helps. */
            if (!(*report)->gpu_count || (!(*report)->has_listed_cards && machine->report_count > 1))
                continue;
            size_t kind = comparison->fleet->gpus[(*report)->first_gpu].kind;
            votes[kind][(*report)->has_listed_cards ? (*report)->cards_listed
                                                    : MIN(count_cards(machine), GPUS_MAX)]++;
            totals[kind]++;
        }
    }
    for (size_t kind = 0; kind < json_object_size(comparison->fleet->kinds); kind++)
        for (uint32_t cards = 1; cards <= GPUS_MAX; cards++)
            usual[kind] = 2 * votes[kind][cards] > totals[kind] ? cards : usual[kind];
}

static const char *why_not_reported(Fleet *fleet, const FleetReport *report, uint32_t cards,
                                    uint32_t listed) {
    if (cards >= listed)
        return report->gpu_count ? "Its GPUs are now in other machines." : "Its report has no GPU.";
    return fleet_printf(
        fleet, "Its reports have only %u of its %u cards. %s.", cards, listed,
        report->has_listed_cards
            ? "The others were left out by --gpu, CUDA_VISIBLE_DEVICES or the config, or have moved"
            : "Its daemon has not counted the cards yet");
}

#define TROUBLE(health, kind, ...) ((Trouble){(health), (kind), fleet_printf(fleet, __VA_ARGS__), true})

static Trouble trouble_of(Fleet *fleet, const FleetReport *report, uint32_t expected, uint32_t usual,
                          uint32_t reported) {
    /* Without the driver's count, a card that the report lacks is not known to be missing. */
    uint32_t listed = report->has_listed_cards ? report->cards_listed : expected ?: usual;
    const char *cards = fleet_printf(fleet, "%u card%s", listed, listed == 1 ? "" : "s");
    const char *missing = report->missing_cards ?: "",
               *lacks = missing[0] ? " The PCI bus has a GPU that the driver lacks, at" : "";
    bool is_input_whole =
        !fleet->has_unread_input && !fleet->is_full && fleet->report_count > fleet->absence_count;
    if (equal(report->absence, DID_NOT_ANSWER) && !is_input_whole)
        return (Trouble){HEALTH_UNKNOWN, NO_REPORT, "It may have answered in an input that was not read."};
    if (report->absence[0])
        return (Trouble){HEALTH_UNKNOWN, NO_REPORT, report->absence, true};
    if (report->driver_error[0])
        return TROUBLE(health_worse(report->health, HEALTH_UNKNOWN), "driver_error",
                       "Its GPUs can't be listed: %s.", report->driver_error);
    if (listed < expected)
        return TROUBLE(HEALTH_FAULTY, "fewer_than_expected", "It has %s, and should have %u.%s%s%s", cards,
                       expected, lacks, missing, missing[0] ? "." : "");
    /* Whoever has told the machine how many cards it should have has the last word. */
    if (missing[0] && !report->cards_expected)
        return TROUBLE(HEALTH_FAULTY, "fewer_than_on_bus", "It has %s.%s%s.", cards, lacks, missing);
    if (listed < usual && !expected)
        return TROUBLE(
            HEALTH_FAULTY, "fewer_than_usual",
            "It has %s, and most machines of its kind have %u. If that is right, give --expect-gpus.", cards,
            usual);
    if (reported < MAX(listed, 1) || !report->gpu_count)
        return (Trouble){HEALTH_UNKNOWN, "not_reported", why_not_reported(fleet, report, reported, listed)};
    if (health_worse(report->health_of_gpus, report->health) == report->health_of_gpus)
        return (Trouble){HEALTH_HEALTHY};
    return TROUBLE(report->health, "own_verdict", "Its own report says that it is %s.",
                   health_name(report->health));
}

static int health_order(Health a, Health b) {
    return a == b ? 0 : health_worse(a, b) == a ? -1 : 1;
}

/* The worse one first: wrong data and other faults come before slowness, and a large loss before a small. */
static int member_order(const Member *a, const Member *b) {
    if (!a || !b)
        return ORDER(!a, !b);
    return health_order(a->health, b->health) ?: ORDER(b->has_fault, a->has_fault)
               ?: ORDER(a->slowest ? a->slowest->share : 1, b->slowest ? b->slowest->share : 1)
               ?: ORDER(b->gpu->has_error, a->gpu->has_error);
}

static int by_harm(const void *left, const void *right) {
    const Machine *a = left, *b = right;
    return health_order(a->health, b->health) ?: ORDER(b->has_failed, a->has_failed)
               ?: (a->health == HEALTH_HEALTHY ? 0 : member_order(a->worst, b->worst)) ?: strverscmp(a->name, b->name);
}

static void judge_machine(Fleet *fleet, Machine *machine, uint32_t expected_cards, const uint32_t *usual) {
    uint32_t reported = count_cards(machine);
    FOR_EACH(report, machine->reports, machine->report_count) {
        Trouble trouble =
            trouble_of(fleet, *report, MAX(expected_cards, (*report)->cards_expected),
                       (*report)->gpu_count ? usual[fleet->gpus[(*report)->first_gpu].kind] : 0, reported);
        trouble.source = (*report)->origin.source;
        if (health_order(trouble.health, machine->trouble.health) < 0)
            machine->trouble = trouble;
    }
    FOR_EACH(member, machine->members, machine->member_count) {
        machine->worst = member_order(member, machine->worst) < 0 ? member : machine->worst;
    }
    find_slow_machine(machine);
    const Member *worst = machine->worst;
    machine->health = health_worse(machine->trouble.health, worst ? worst->health : HEALTH_HEALTHY);
    machine->has_failed = machine->trouble.fails ||
                          (worst && (worst->health == HEALTH_UNKNOWN ? worst->gpu->has_error
                                                                     : worst->health != HEALTH_HEALTHY));
}

Comparison comparison_of(Fleet *fleet, uint32_t expected_cards, size_t expected_machines) {
    Comparison comparison = {fleet};
    name_machines(fleet);
    collect_members(&comparison);
    collect_machines(&comparison);
    collect_groups(&comparison);
    judge_groups(&comparison);
    comparison.unnamed_count = expected_machines - MIN(expected_machines, comparison.machine_count);

    uint32_t usual[FLEET_GROUPS_MAX] = {0};
    find_usual_cards(&comparison, usual);
    if (fleet->problem_count || comparison.unnamed_count || !comparison.member_count)
        comparison.health = HEALTH_UNKNOWN;
    FOR_EACH(machine, comparison.machines, comparison.machine_count) {
        judge_machine(fleet, machine, expected_cards, usual);
        comparison.health = health_worse(comparison.health, machine->health);
    }
    if (comparison.machines)
        qsort(comparison.machines, comparison.machine_count, sizeof(Machine), by_harm);
    return comparison;
}

void comparison_clear(Comparison *comparison) {
    FOR_EACH(group, comparison->groups, comparison->group_count) {
        FOR_EACH(distribution, group->distributions, comparison->fleet->series_count) {
            free((void *)distribution->speeds);
        }
        FOR_EACH(tally, group->tallies, TRAIT_COUNT) {
            json_decref(*tally);
        }
        free(group->distributions);
        free((void *)group->members);
    }
    free(comparison->groups);
    free((void *)comparison->reports);
    free(comparison->members);
    free(comparison->machines);
}
