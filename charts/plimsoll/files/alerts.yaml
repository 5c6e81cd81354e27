groups:
  - name: plimsoll
    rules:
      - alert: PlimsollDown
        expr: absent(plimsoll_build_info)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No Plimsoll replica can be scraped, so new pods and claims may be refused."}
      - alert: PlimsollErrors
        expr: |
          sum(rate(plimsoll_rejected_total{reason!="handshake"}[5m])) > 0.05
          or sum(rate(plimsoll_rejected_total{reason="handshake"}[5m])) > 0.5
          or sum(rate(plimsoll_findings_total{rule="plimsoll/cannot-judge"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll is turning requests away or cannot judge them."}
      - alert: PlimsollSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(plimsoll_request_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One review in a hundred takes Plimsoll over 250 ms."}
      - alert: PlimsollCertificateExpiring
        expr: min(plimsoll_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Plimsoll's certificate expires within a week and has not been replaced."}
      - alert: PlimsollCacheStale
        expr: min by (resource) (plimsoll_cache_synced) == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll cannot watch {{ $labels.resource }}."}
      - alert: PlimsollPolicyErrors
        expr: max by (source) (plimsoll_policy_errors) > 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll has invalid configuration among its {{ $labels.source }}."}
      - alert: PlimsollExceptionExpiring
        expr: min by (exception) (plimsoll_exception_expiry_timestamp_seconds) - time() > 0 < 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "Exception {{ $labels.exception }} expires within a week, and what it excuses will be denied."}
      # The rest need the continuous audit, and are silent without it.
      - alert: PlimsollNewViolations
        # Against the day's lowest, so that it lasts for a day and survives a restart of the scanner.
        expr: |
          max by (rule) (sum by (rule, instance) (plimsoll_audit_findings{action="deny"}))
          > min_over_time(max by (rule) (sum by (rule, instance) (plimsoll_audit_findings{action="deny"}))[1d:5m])
        labels: {severity: warning}
        annotations: {summary: "The cluster holds more that {{ $labels.rule }} would deny than it did within the last day."}
      - alert: PlimsollDrainBlocked
        expr: max(plimsoll_audit_drain_blockers) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Workloads that would block a node drain: {{ $value }}. plimsoll drain names them."}
      - alert: PlimsollAuditStale
        # It looks back, so that it also fires for a scanner that is gone.
        expr: |
          time() - max(max_over_time(plimsoll_audit_last_success_timestamp_seconds[1d]))
          > 3 * max(max_over_time(plimsoll_audit_interval_seconds[1d]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "No scan has succeeded for three intervals, so the figures of the audit are old."}
