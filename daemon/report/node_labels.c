#include "report/node_labels.h"

#define LABEL_PREFIX "feature.node.kubernetes.io/memsonde-"

/* Rules may taint by the action, and a hint must never keep jobs off a node. */
static void keep_strongest_action(UNUSED const ReportInput *input, const GpuState *state, void *data) {
    Action *strongest = data;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        Action action = finding_is_hint(finding) ? ACTION_WATCH : finding->action;
        *strongest = finding->raised ? MAX(*strongest, action) : *strongest;
    }
}

void report_node_labels(const Snapshot *snapshot, Text *out) {
    ReportInput input = {snapshot};
    Action action = snapshot_missing_cards(snapshot) > 0 ? ACTION_INSPECT : ACTION_NONE;
    report_for_each_gpu(&input, keep_strongest_action, &action);
    Health health = view_health(&input.view, snapshot);
    text_printf(out, LABEL_PREFIX "health=%s\n" LABEL_PREFIX "action=%s\n", health_name(health),
                action_name(action));
}
