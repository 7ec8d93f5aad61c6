# For `promtool test rules`. The job "idle" is healthy, "stuck" has every fault, and "paused" has a growing queue.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'spoor_job_state{spoor_job="idle",state="following"}', values: 1x40 }
      - { series: 'spoor_lag_seconds{spoor_job="idle"}', values: 0x40 }
      - { series: 'spoor_lag_seconds{spoor_job="stuck"}', values: 0+60x40 }
      - { series: 'spoor_caught_up_timestamp_seconds{spoor_job="idle"}', values: 0+60x40 }
      - { series: 'spoor_caught_up_timestamp_seconds{spoor_job="stuck"}', values: 1x40 }
      - { series: 'spoor_parked_rows{spoor_job="idle",table="t"}', values: 0x40 }
      - { series: 'spoor_parked_rows{spoor_job="stuck",table="t"}', values: 2x40 }
      - { series: 'spoor_pending_changes{spoor_job="idle",table="t"}', values: 0x40 }
      - { series: 'spoor_pending_changes{spoor_job="stuck",table="t"}', values: 0+5000x40 }
      - { series: 'spoor_differing_rows{spoor_job="idle",table="t"}', values: 0x40 }
      - { series: 'spoor_differing_rows{spoor_job="stuck",table="t"}', values: 1x40 }
      - { series: 'spoor_after_commit_failing{spoor_job="idle"}', values: 0x40 }
      - { series: 'spoor_after_commit_failing{spoor_job="stuck"}', values: 1x40 }
      - { series: 'spoor_job_state{spoor_job="paused",state="paused"}', values: 1x40 }
      - { series: 'spoor_job_state{spoor_job="stuck",state="paused"}', values: 0x40 }
      - { series: 'spoor_lag_seconds{spoor_job="paused"}', values: 0+60x40 }
      - { series: 'spoor_caught_up_timestamp_seconds{spoor_job="paused"}', values: 1x40 }
      - { series: 'spoor_pending_changes{spoor_job="paused",table="t"}', values: 0+5000x40 }
    promql_expr_test:
      - expr: count by (alertname, spoor_job) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SpoorLag",spoor_job="stuck"}', value: 1 }
          - { labels: '{alertname="SpoorNotCaughtUp",spoor_job="stuck"}', value: 1 }
          - { labels: '{alertname="SpoorParkedRows",spoor_job="stuck"}', value: 1 }
          - { labels: '{alertname="SpoorDifferingRows",spoor_job="stuck"}', value: 1 }
          - { labels: '{alertname="SpoorAfterCommitFailing",spoor_job="stuck"}', value: 1 }
          - { labels: '{alertname="SpoorQueueGrowing",spoor_job="stuck"}', value: 1 }
          - { labels: '{alertname="SpoorQueueGrowing",spoor_job="paused"}', value: 1 }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="SpoorDown"}', value: 1 }
