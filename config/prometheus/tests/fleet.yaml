# A GPU against the median of its model.
rule_files: [../rules/recording.yaml, ../rules/alerts.yaml]
evaluation_interval: 1m
group_eval_order: [memsonde-recording, memsonde-alerts]
tests:
  - name: 5% under the median fires after three rounds, and 1.5% does not
    interval: 1m
    input_series:
      - &healthy0
        series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="0", UUID="GPU-0", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - &healthy1
        series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="1", UUID="GPU-1", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - &healthy2
        series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="2", UUID="GPU-2", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - &healthy3
        series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="3", UUID="GPU-3", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.97x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.9456x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="5", UUID="GPU-5", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.912x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="6", UUID="GPU-6", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
    alert_rule_test:
      - {alertname: MemsondeGpuBelowFleet, eval_time: 14m, exp_alerts: []}
      - alertname: MemsondeGpuBelowFleet
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, gpu: "5", UUID: GPU-5, model: H, severity: warning}
            exp_annotations:
              summary: GPU 5 of a is slower than others of its model
              description: >-
                GPU-5 (H) reads its DRAM at 95% of the fleet's median, since 1970-01-01 00:00 UTC.
                Action: inspect.
              runbook: runbook.md#memsondegpubelowfleet
              runbook_url: file:///usr/share/doc/memsonde/runbook.md#memsondegpubelowfleet
    promql_expr_test:
      - expr: model:memsonde_dram_read_efficiency:median
        eval_time: 1m
        exp_samples:
          - {labels: 'model:memsonde_dram_read_efficiency:median{model="H"}', value: 0.96}

  - name: four GPUs are too few
    interval: 1m
    input_series:
      - *healthy0
      - *healthy1
      - *healthy2
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.5x30'
    alert_rule_test:
      - {alertname: MemsondeGpuBelowFleet, eval_time: 20m, exp_alerts: []}

  - name: one slow round is not enough
    interval: 1m
    input_series:
      - *healthy0
      - *healthy1
      - *healthy2
      - *healthy3
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.5x5 0.96x24'
    alert_rule_test:
      - {alertname: MemsondeGpuBelowFleet, eval_time: 16m, exp_alerts: []}

  - name: busy readings, variants, other models and MIG instances are not compared with these
    interval: 1m
    input_series:
      - *healthy0
      - *healthy1
      - *healthy2
      - *healthy3
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="busy"}
        values: '0.5x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="5", UUID="GPU-5", model="H",
          probe="dram", memory="dram", op="read", load="busy"}
        values: '0.5x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="6", UUID="GPU-6", model="H",
          probe="scattered", memory="dram", op="read", load="idle"}
        values: '0.5x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="7", UUID="GPU-7", model="L",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.5x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="8", UUID="GPU-8", model="H", GPU_I_ID="1", GPU_I_PROFILE="1g.5gb",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.5x30'
    alert_rule_test:
      - {alertname: MemsondeGpuBelowFleet, eval_time: 20m, exp_alerts: []}

  - name: a GPU with a finding has its alert already
    interval: 1m
    input_series:
      - *healthy0
      - *healthy1
      - *healthy2
      - *healthy3
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.5x30'
      - series: >-
          memsonde_gpu_finding{instance="a", gpu="4", UUID="GPU-4", model="H",
          finding="below_floor", probe="dram"}
        values: '1x30'
    alert_rule_test:
      - {alertname: MemsondeGpuBelowFleet, eval_time: 20m, exp_alerts: []}

  - name: among cards that agree, 2.5% is enough
    interval: 1m
    input_series:
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="0", UUID="GPU-0", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="1", UUID="GPU-1", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="2", UUID="GPU-2", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="3", UUID="GPU-3", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.936x30'
    alert_rule_test:
      - alertname: MemsondeGpuBelowFleet
        eval_time: 15m
        exp_alerts:
          - exp_labels:
              {instance: a, gpu: "4", UUID: GPU-4, model: H, severity: warning}
            exp_annotations:
              summary: "GPU 4 of a is slower than others of its model"
              description: >-
                GPU-4 (H) reads its DRAM at 97.5% of the fleet's median, since 1970-01-01 00:00 UTC.
                Action: inspect.
              runbook: runbook.md#memsondegpubelowfleet
              runbook_url: file:///usr/share/doc/memsonde/runbook.md#memsondegpubelowfleet

  - name: slow cards do not widen their own limit, even if they are two of five
    interval: 1m
    input_series:
      - *healthy0
      - *healthy1
      - *healthy2
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.912x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="5", UUID="GPU-5", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.912x30'
    alert_rule_test:
      - alertname: MemsondeGpuBelowFleet
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, gpu: "4", UUID: GPU-4, model: H, severity: warning}
            exp_annotations:
              summary: GPU 4 of a is slower than others of its model
              description: >-
                GPU-4 (H) reads its DRAM at 95% of the fleet's median, since 1970-01-01 00:00 UTC.
                Action: inspect.
              runbook: runbook.md#memsondegpubelowfleet
              runbook_url: file:///usr/share/doc/memsonde/runbook.md#memsondegpubelowfleet
          - exp_labels: {instance: a, gpu: "5", UUID: GPU-5, model: H, severity: warning}
            exp_annotations:
              summary: GPU 5 of a is slower than others of its model
              description: >-
                GPU-5 (H) reads its DRAM at 95% of the fleet's median, since 1970-01-01 00:00 UTC.
                Action: inspect.
              runbook: runbook.md#memsondegpubelowfleet
              runbook_url: file:///usr/share/doc/memsonde/runbook.md#memsondegpubelowfleet

  - name: among cards that differ much, 6% is not
    interval: 1m
    input_series:
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="0", UUID="GPU-0", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.94x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="1", UUID="GPU-1", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="2", UUID="GPU-2", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.98x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="3", UUID="GPU-3", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.98x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.9x30'
    alert_rule_test:
      - {alertname: MemsondeGpuBelowFleet, eval_time: 20m, exp_alerts: []}

  - name: a quiet reading beside a job takes the place of an older idle one, and a lower bound does not
    interval: 1m
    input_series:
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="0", UUID="GPU-0", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="1", UUID="GPU-1", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="2", UUID="GPU-2", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="3", UUID="GPU-3", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="5", UUID="GPU-5", model="H",
          probe="dram", memory="dram", op="read", load="idle"}
        values: '0.96x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", memory="dram", op="read", load="busy"}
        values: '0.912x30'
      - series: >-
          memsonde_probe_last_success_timestamp_seconds{instance="a", gpu="4", UUID="GPU-4", model="H",
          probe="dram", load="busy"}
        values: '200x30'
      - series: 'memsonde_gpu_last_quiet_timestamp_seconds{instance="a", gpu="4", UUID="GPU-4", model="H"}'
        values: '100x4 200x25'
      - series: >-
          memsonde_gpu_job_info{instance="a", gpu="4", UUID="GPU-4", model="H",
          namespace="team", pod="train", container="main"}
        values: '1x30'
      - series: >-
          memsonde_bandwidth_efficiency_ratio{instance="a", gpu="5", UUID="GPU-5", model="H",
          probe="dram", memory="dram", op="read", load="busy"}
        values: '0.912x30'
      - series: >-
          memsonde_probe_last_success_timestamp_seconds{instance="a", gpu="5", UUID="GPU-5", model="H",
          probe="dram", load="busy"}
        values: '200x30'
      - series: 'memsonde_gpu_last_quiet_timestamp_seconds{instance="a", gpu="5", UUID="GPU-5", model="H"}'
        values: '100x30'
    alert_rule_test:
      - alertname: MemsondeGpuBelowFleet
        eval_time: 20m
        exp_alerts:
          - exp_labels:
              {instance: a, gpu: "4", UUID: GPU-4, model: H, severity: warning}
            exp_annotations:
              summary: "GPU 4 of a is slower than others of its model"
              description: >-
                GPU-4 (H) reads its DRAM at 95% of the fleet's median, since 1970-01-01 00:05 UTC.
                Job: team/train. Action: inspect.
              runbook: runbook.md#memsondegpubelowfleet
              runbook_url: file:///usr/share/doc/memsonde/runbook.md#memsondegpubelowfleet
