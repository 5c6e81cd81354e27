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
