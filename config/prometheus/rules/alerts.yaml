# Needs recording.yaml, and Prometheus 2.42 or later for `keep_firing_for`, with which a restart or a missed
# scrape does not pass for a repair. Alerts on findings have no `for`: the daemon has confirmed them already.
groups:
  - name: memsonde-alerts
    rules:
      # Every alert takes its links from here. Put in addresses that your operators' phones can open.
      - record: memsonde:links
        expr: vector(1)
        labels:
          runbook: file:///usr/share/doc/memsonde/runbook.md
          grafana: http://localhost:3000

      # needs_reset always stands beside needs_replacement, which says more.
      - alert: MemsondeGpuFaulty
        expr: |
          max without (fault, memory, health, cause, action, urgency) (
            memsonde_gpu_fault{health="faulty"}
            unless (
              memsonde_gpu_fault{finding="needs_reset"}
              and on (instance, UUID) memsonde_gpu_fault{finding="needs_replacement"}
            )
          )
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations: &fault
          # Of several faults, the sentence names one that the driver shows, since that explains the slow
          # readings. Prometheus writes "exported_" before a label that the scrape config also sets.
          summary: >-
            {{ $gpu := printf "instance=%q, gpu=%q, UUID=%q, GPU_I_ID=~%q"
            $labels.instance $labels.gpu $labels.UUID (or $labels.GPU_I_ID ".*") -}}
            {{ $fault := printf "memsonde_gpu_fault{%s" $gpu -}}
            GPU {{ $labels.gpu }} of {{ $labels.instance }}
            {{- with $labels.GPU_I_ID }} (MIG instance {{ . }}){{ end }}
            {{ with query (printf "%s, finding=%q} or on () %[1]s, urgency='page'} or on ()
            %[1]s, health='degraded'} or on () %[1]s, finding='slow_under_load'}"
            $fault (or $labels.finding $labels.hint)) -}}
            {{ $f := (sortByLabel "fault" . | sortByLabel "memory" | first).Labels -}}
            {{ $is := $f.finding }}{{ $step := "follow the runbook" -}}
            {{ $size := printf "100 * memsonde_gpu_fault_speed_ratio{%s, fault=%q, memory=%q}"
            $gpu $f.fault $f.memory }}{{ $unit := "at %.1f%% of the expected speed" -}}
            {{- if match "^below_" $is }}has {{ if match "(cache|link)$" $f.fault }}a {{ end }}{{ $f.fault }}
            {{- else if eq $is "slow_sm" }}has a slow SM
            {{- else if eq $is "slow_region" }}has a slow region in its DRAM
            {{- else if eq $is "slow_under_load" }}reads slowly beside a job{{ $step = "measure it again" }}
            {{- else if eq $is "throttled" }}is slowed
            {{- $size = printf "memsonde_gpu_clock_hertz{%s, clock='sm'} / 1e6 and on ()
            memsonde_gpu_throttled{%[1]s, reason!='power_cap'} == 1" $gpu }}
            {{- $unit = "to an SM clock of %.0f MHz" }}
            {{- else if eq $is "sm_clock_low" "memory_clock_low" }}has a low
            {{ if eq $is "sm_clock_low" }}SM{{ else }}memory{{ end }} clock
            {{- $size = printf "100 * memsonde_gpu_finding_ratio{%s, finding=%q}" $gpu $is }}
            {{- $unit = "at %.1f%% of the expected clock" }}{{ $step = "look for a locked clock" }}
            {{- else if eq $is "low_power_limit" }}has a lower power limit than its peers
            {{- $size = printf "memsonde_gpu_power_limit_watts{%s}" $gpu }}
            {{- $unit = "at %.0f W" }}{{ $step = "check the limit" }}
            {{- else if eq $is "nvlink_down" "few_nvlinks" }}has missing or slow NVLinks
            {{- $size = printf "memsonde_gpu_nvlinks_active{%s}" $gpu }}
            {{- $unit = "with %.0f active" }}{{ $step = "check the links" }}
            {{- else if eq $is "nvlink_errors" }}has errors on its NVLinks{{ $step = "reseat the card" }}
            {{- else if eq $is "fabric_failed" "fabric_recovery" }}has a fault in its NVLink fabric
            {{- $step = "check the fabric's services" }}
            {{- else if eq $is "pcie_link" "narrow_link" "slow_link" }}has a slow PCIe link
            {{- $step = "check the slot" }}
            {{- else if eq $is "memory_hot" }}has hot memory{{ $step = "check the cooling" }}
            {{- $size = printf "memsonde_gpu_temperature_celsius{%s, sensor='memory'}" $gpu }}
            {{- $unit = "at %.0f C" }}
            {{- else if eq $is "ecc_off" }}runs without ECC{{ $step = "turn ECC on" }}
            {{- else if eq $is "ecc_corrections" }}has memory errors that ECC keeps correcting
            {{- else if eq $is "kernels_fail" }}fails to run kernels
            {{- else if eq $is "data_errors" }}gave wrong data
            {{- else if eq $is "needs_reset" }}has an error that the driver can't clear
            {{- else if eq $is "needs_replacement" }}has lasting damage in its memory
            {{- else if eq $is "recurring_fault" }}has needed three resets in 30 days
            {{- else if eq $is "lost" }}does not answer
            {{- else }}has the finding {{ $is }}{{ end }}
            {{- if eq $f.cause "thermal" "memory_hot" }} because of heat{{ $step = "check the cooling" }}
            {{- else if eq $f.cause "power_brake" }} because of the power brake
            {{- $step = "check the power supplies" }}
            {{- else if eq $f.cause "power" }} because of its power limit or supply{{ $step = "check both" }}
            {{- else if eq $f.cause "memory_clock" }} because of a low memory clock
            {{- $step = "look for a locked clock" }}
            {{- else if eq $f.cause "sm_clock" }} because of a low SM clock
            {{- $step = "look for a locked clock" }}
            {{- else if eq $f.cause "ecc" }} because ECC is correcting errors
            {{- else if eq $f.cause "driver_changed" }} since the driver changed
            {{- $step = "try the earlier driver" }}
            {{- else if eq $f.cause "unexplained" }} for no reason that the driver shows{{ end }}
            {{- with query $size }}, {{ first . | value | printf $unit }}{{ end }}
            {{- range $i, $job := query (printf "group without (container, exported_container)
            (memsonde_gpu_job_info{%s})" $gpu) }}{{ if $i }} and{{ else }}, and runs{{ end }}
            {{ with $job.Labels }}{{ with .hpc_job }}job {{ . }}{{ else }}pod
            {{ or .exported_namespace .namespace }}/{{ or .exported_pod .pod }}{{ end }}{{ end }}{{ end }}.
            {{ if ne $f.urgency "page" }}When the GPU is free,
            {{- else }}Drain the {{ if eq $f.action "reboot" }}machine{{ else }}GPU{{ end }} now, and{{ end }}
            {{ if eq $f.action "reset" "reboot" }}{{ $f.action }} it
            {{- else if eq $f.action "replace" }}replace the card{{ else }}{{ $step }}{{ end }}.
            {{- else }}has a fault.{{ end }}
          # A card that was never seen working has neither UUID nor model.
          description: >-
            {{ $gpu := printf "instance=%q, gpu=%q, UUID=%q, GPU_I_ID=~%q"
            $labels.instance $labels.gpu $labels.UUID (or $labels.GPU_I_ID ".*") -}}
            {{ with $labels.UUID }}Card: {{ . }} ({{ $labels.model }}). {{ end }}Findings:
            {{- range $i, $s := query (printf "group by (finding) (memsonde_gpu_finding{%s}
            or memsonde_gpu_fault{%[1]s})" $gpu) | sortByLabel "finding" }}{{ if $i }},{{ end }}
            {{ $s.Labels.finding }}{{ end }}
            {{- range query (printf "min(memsonde_gpu_finding_since_timestamp_seconds{%s})" $gpu) -}}
            , since {{ (toTime .Value).Format "2006-01-02 15:04 UTC" }}{{ end }}.
            {{- with query (printf "memsonde_gpu_action{%s}" $gpu) }} Action:
            {{ first . | label "action" }}.{{ end }}
          # The pods of one job differ in a number, which a random ending may follow.
          dashboard_url: &dashboard >-
            {{ range query "memsonde:links" }}{{ .Labels.grafana }}{{ end }}/d/
            {{- with query (printf "memsonde_gpu_job_info{instance=%q, UUID=%q, GPU_I_ID=~%q}"
            $labels.instance $labels.UUID (or $labels.GPU_I_ID ".*")) }}memsonde-job?
            {{- with (first .).Labels }}{{ with .hpc_job }}var-hpc_job={{ urlquery . }}
            {{- else }}var-namespace={{ or .exported_namespace .namespace }}&var-pod=
            {{- or .exported_pod .pod | reReplaceAll "(-[0-9]+)+(-[a-z0-9]{5})?$" "-.*" | urlquery }}
            {{- end }}{{ end }}
            {{- else }}memsonde-gpu?var-instance={{ urlquery $labels.instance }}&var-uuid={{ $labels.UUID }}
            {{- end }}
          runbook: runbook.md#memsondegpufaulty
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpufaulty'

      # From here on, a GPU has only its most urgent alert, since one cause often raises several findings.
      # The findings are annotations, so that a change in them is no new alert.
      - alert: MemsondeGpuDegraded
        expr: |
          max without (fault, memory, finding, health, cause, action, urgency) (
            memsonde_gpu_fault{health="degraded", urgency="page"}
            unless on (instance, UUID, GPU_I_ID) memsonde_gpu_fault{health="faulty"}
          )
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpudegraded
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpudegraded'

      - alert: MemsondeGpuSlightlySlow
        expr: |
          max without (fault, memory, finding, health, cause, action, urgency) (
            memsonde_gpu_fault{health="degraded", urgency="ticket"}
            unless on (instance, UUID, GPU_I_ID) memsonde_gpu_fault{urgency="page"}
            unless on (instance, UUID, GPU_I_ID) memsonde_gpu_shared_loss
          )
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuslightlyslow
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuslightlyslow'

      - alert: MemsondeGpuSlowerWithNewDriver
        expr: max without (cause) (memsonde_gpu_shared_loss{cause="driver_changed"})
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuslowerwithnewdriver
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuslowerwithnewdriver'

      - alert: MemsondeGpuSlowerUnderPowerCap
        expr: max without (cause) (memsonde_gpu_shared_loss{cause="power"})
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuslowerunderpowercap
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuslowerunderpowercap'

      - alert: MemsondeGpuSlowUnderLoad
        expr: |
          max without (fault, memory, finding, health, cause, action, urgency) (
            memsonde_gpu_fault{finding="slow_under_load"}
            unless on (instance, UUID, GPU_I_ID) memsonde_gpu_fault{health!="hint"}
          )
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuslowunderload
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuslowunderload'

      # The instances of a card under MIG share its hints.
      - alert: MemsondeGpuNeedsInspection
        expr: |
          max without (GPU_I_ID, GPU_I_PROFILE) (memsonde_gpu_hint{hint!~"worn|memory_hot|ecc_off"})
          unless on (instance, UUID) memsonde_gpu_fault{health!="hint"}
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuneedsinspection
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuneedsinspection'

      # Healthy cards of one model can differ by nearly 2% in one operation. So a loss counts if all three
      # have it, or if one is beyond the daemon's tolerance for peers. The wait is three idle rounds.
      - alert: MemsondeGpuBelowFleet
        expr: |
          (
            max without (op) (gpu_op:memsonde_dram_speed_ratio:slow)
            and count without (op) (gpu_op:memsonde_dram_speed_ratio:slow) == 3
            or min without (op) (gpu_op:memsonde_dram_speed_ratio:slow) < 0.96
          )
          unless on (instance, UUID, GPU_I_ID) memsonde_gpu_fault{health!="hint"}
        for: 15m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            GPU {{ $labels.gpu }} of {{ $labels.instance }} has slow DRAM, at
            {{ humanizePercentage $value }} of the speed of the fast cards of its model
            {{- range $i, $job := query (printf "group without (container, exported_container)
            (memsonde_gpu_job_info{instance=%q, UUID=%q, GPU_I_ID=%q})" $labels.instance $labels.UUID
            $labels.GPU_I_ID) }}{{ if $i }} and{{ else }}, and runs{{ end }}
            {{ with $job.Labels }}{{ with .hpc_job }}job {{ . }}{{ else }}pod
            {{ or .exported_namespace .namespace }}/{{ or .exported_pod .pod }}{{ end }}{{ end }}{{ end }}.
            Compare its clocks and settings with theirs.
          description: "Card: {{ $labels.UUID }} ({{ $labels.model }}). Action: inspect."
          dashboard_url: *dashboard
          runbook: runbook.md#memsondegpubelowfleet
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpubelowfleet'

      - alert: MemsondeGpuMissing
        expr: memsonde_gpus_expected - memsonde_gpus > 0
        for: 5m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lacks {{ $value }} of its GPUs"
          description: "The driver lists fewer cards than `gpus.expect`. Action: inspect."
          runbook: runbook.md#memsondegpumissing
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpumissing'

      # One alert a reason, however large the fleet is. The hour's wait is not a `for`, which would start
      # again whenever a GPU's reason changes. A driver that is down has an alert of its own.
      - alert: MemsondeGpusUnproved
        expr: |
          count by (reason) (
            memsonde_gpu_unknown_reason
            and ignoring (reason) gpu:memsonde_dram_reading_age_seconds:overdue offset 1h
            unless on (job, instance) memsonde_driver_up == 0
          )
        keep_firing_for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The health of {{ $value }} of the fleet's GPUs is unknown: {{ $labels.reason }}"
          description: >-
            Up to ten GPUs with this reason:
            {{- $some := printf "topk(10, memsonde_gpu_unknown_reason{reason=%q})" $labels.reason }}
            {{- range $i, $s := query $some | sortByLabel "instance" }}{{ if $i }},{{ end }}
            GPU {{ $s.Labels.gpu }} of {{ $s.Labels.instance }}{{ else }} none any more{{ end }}.
          runbook: runbook.md#memsondegpusunproved
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpusunproved'

      # This and the next name single GPUs among those, for a site that routes by a GPU's labels.
      - alert: MemsondeGpuUnmeasured
        expr: |
          gpu:memsonde_dram_reading_age_seconds:overdue
          unless memsonde_gpu_busy == 1
          unless on (job, instance) memsonde_driver_up == 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} is not being measured"
          description: >-
            {{ with $labels.UUID }}{{ . }} ({{ $labels.model }}){{ else }}It{{ end }} has no job, but its
            health is unknown. `memsonde status` says why.
          runbook: runbook.md#memsondegpuunmeasured
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuunmeasured'

      # Six days and the wait make a week.
      - alert: MemsondeGpuTooBusyToMeasure
        expr: gpu:memsonde_dram_reading_age_seconds:overdue > 6 * 24 * 3600 and memsonde_gpu_busy == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} is too busy to measure"
          description: "{{ $labels.UUID }} ({{ $labels.model }}) has no proof from the last week."
          runbook: runbook.md#memsondegputoobusytomeasure
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegputoobusytomeasure'

      # The series appears with the first error, so two changes are three errors; an hourly probe's fit too.
      # The reasons left out have alerts of their own.
      - alert: MemsondeProbeErrors
        expr: |
          max without (probe, outcome) (
            changes(
              memsonde_probe_runs_total{outcome="error", reason!~"no_driver|driver_mismatch|gpu_lost"}[4h]
            )
          ) >= 2
        labels: {severity: warning}
        annotations:
          summary: "Probes fail on GPU {{ $labels.gpu }} of {{ $labels.instance }}: {{ $labels.reason }}"
          description: "A probe of {{ $labels.UUID }} ({{ $labels.model }}) failed three times in four hours."
          runbook: runbook.md#memsondeprobeerrors
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondeprobeerrors'

      # The reason is an annotation, since it can change while the driver stays down.
      - alert: MemsondeDriverDown
        expr: memsonde_driver_up == 0
        for: 10m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: "NVIDIA's driver does not answer on {{ $labels.instance }}"
          description: >-
            None of its GPUs can be measured.
            {{- range query (printf "group by (reason) (memsonde_driver_error{instance=%q})"
            $labels.instance) }} Reason: {{ .Labels.reason }}.{{ end }} Action: inspect.
          runbook: runbook.md#memsondedriverdown
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondedriverdown'

      - alert: MemsondeDown
        expr: up{job=~".*memsonde.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "memsonde does not answer on {{ $labels.instance }}"
          description: No alert can fire for that machine's GPUs.
          runbook: runbook.md#memsondedown
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondedown'

      - alert: MemsondeNotScraped
        expr: absent(up{job=~".*memsonde.*"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus has no memsonde to scrape
          description: No job with "memsonde" in its name has a target.
          runbook: runbook.md#memsondenotscraped
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondenotscraped'

      - alert: MemsondeReloadFailed
        expr: memsonde_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "memsonde refused its new config on {{ $labels.instance }}"
          description: It runs on with the old one, and will not start with the new one.
          runbook: runbook.md#memsondereloadfailed
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondereloadfailed'

      # Under the other keys, machines that share a config have such entries on purpose.
      - alert: MemsondeConfigUnmatched
        expr: memsonde_config_unmatched_entries{key="gpus.exclude"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "An entry of {{ $labels.key }} names no GPU on {{ $labels.instance }}"
          description: If it is mistyped, memsonde probes a GPU that it should leave alone.
          runbook: runbook.md#memsondeconfigunmatched
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondeconfigunmatched'

      # Most of these errors come at start, before a first scrape from which to see a rise.
      - alert: MemsondeStateErrors
        expr: |
          increase(memsonde_state_errors_total[1h]) > 0
          or (memsonde_state_errors_total > 0 unless memsonde_state_errors_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: "memsonde's state is {{ $labels.reason }} on {{ $labels.instance }}"
          description: Baselines and findings may not outlast a restart, or may have been lost in one.
          runbook: runbook.md#memsondestateerrors
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondestateerrors'

  # dcgm-exporter's users may have such alerts already, and can delete this group. It has no page.
  # The wait lets the first group record the links.
  - name: memsonde-wear-ecc-heat
    rules:
      - alert: MemsondeGpuWorn
        expr: max without (hint, GPU_I_ID, GPU_I_PROFILE) (memsonde_gpu_hint{hint="worn"})
        for: 1m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The memory of GPU {{ $labels.gpu }} of {{ $labels.instance }} is wearing out"
          description: >-
            {{ $labels.UUID }} ({{ $labels.model }}) has used up many of its spare rows or pages.
            Action: watch.
          runbook: runbook.md#memsondegpuworn
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuworn'

      # A row that is remapped for an uncorrectable error makes the GPU faulty until its reset.
      - alert: MemsondeGpuWearRising
        expr: |
          max without (kind, GPU_I_ID, GPU_I_PROFILE) (
            (memsonde_gpu_remapped_rows{kind="corrected"} >= 2)
            - memsonde_gpu_remapped_rows{kind="corrected"} offset 1d >= 2
          )
        for: 1m
        keep_firing_for: 1h
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} has remapped {{ $value }} rows in a day"
          description: "{{ $labels.UUID }} ({{ $labels.model }}) keeps finding weak rows. Action: watch."
          runbook: runbook.md#memsondegpuwearrising
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuwearrising'

      - alert: MemsondeGpuNeedsInspection
        expr: |
          max without (GPU_I_ID, GPU_I_PROFILE) (memsonde_gpu_hint{hint="memory_hot"})
          unless on (instance, UUID) memsonde_gpu_fault{health!="hint"}
        for: 1m
        keep_firing_for: 5m
        labels: {severity: warning, hint: memory_hot}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuneedsinspection
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuneedsinspection'

      - alert: MemsondeGpuNeedsInspection
        expr: |
          max without (GPU_I_ID, GPU_I_PROFILE) (memsonde_gpu_hint{hint="ecc_off"})
          unless on (instance, UUID) memsonde_gpu_fault{health!="hint"}
        for: 1m
        keep_firing_for: 5m
        labels: {severity: warning, hint: ecc_off}
        annotations:
          <<: *fault
          runbook: runbook.md#memsondegpuneedsinspection
          runbook_url: '{{ range query "memsonde:links" }}{{ .Labels.runbook }}{{ end }}#memsondegpuneedsinspection'
