# Every replica reports every job, so each rule takes the best or the worst of them.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: spoor
spec:
  groups:
    - name: spoor
      rules:
        - alert: SpoorLag
          expr: |
            min by (namespace, spoor_job) (spoor_lag_seconds) > 60
            unless on (namespace, spoor_job) spoor_job_state{state="paused"} == 1
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.spoor_job }} is more than a minute behind. Its status page says why."
        - alert: SpoorNotCaughtUp
          expr: |
            time() - max by (namespace, spoor_job) (spoor_caught_up_timestamp_seconds) > 600
            unless on (namespace, spoor_job) spoor_job_state{state="paused"} == 1
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: "{{ $labels.spoor_job }} has completed no pull for ten minutes: it is stuck, or loading."
        - alert: SpoorPaused
          expr: max by (namespace, spoor_job) (spoor_job_state{state="paused"}) == 1
          for: 6h
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.spoor_job }} has been paused for six hours. Run spoor resume."
        - alert: SpoorTableFailed
          expr: max by (namespace, spoor_job, table) (spoor_table_failed) > 0
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: "{{ $labels.table }} of {{ $labels.spoor_job }} is not replicated. Run spoor status."
        - alert: SpoorParkedRows
          expr: max by (namespace, spoor_job, table) (spoor_parked_rows) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "The target of {{ $labels.spoor_job }} refuses rows of {{ $labels.table }}. Run spoor status."
        - alert: SpoorDifferingRows
          expr: max by (namespace, spoor_job, table) (spoor_differing_rows) > 0
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: "{{ $labels.table }} of {{ $labels.spoor_job }} differs from its source. Run spoor verify."
        - alert: SpoorAfterCommitFailing
          expr: max by (namespace, spoor_job) (spoor_after_commit_failing) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "The afterCommit route of {{ $labels.spoor_job }} fails. Run spoor status."
        - alert: SpoorQueueGrowing
          expr: |
            sum by (namespace, spoor_job) (max by (namespace, spoor_job, table) (spoor_pending_changes)) > 10000
            and sum by (namespace, spoor_job) (max by (namespace, spoor_job, table) (deriv(spoor_pending_changes[10m]))) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "The queue of {{ $labels.spoor_job }} keeps growing, and takes up room in the source."
        - alert: SpoorRetainsWal
          expr: max by (namespace, spoor_job) (spoor_retained_wal_bytes) > 10 * 2^30
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "The replication slot of {{ $labels.spoor_job }} retains over 10 GiB of WAL. Fix or resume the job, or run spoor remove."
        - alert: SpoorDown
          expr: absent(spoor_job_state)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: "No replica of spoor answers. Changes pile up in the sources."
