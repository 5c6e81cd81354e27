groups:
  - name: plimsoll
    rules:
      - alert: PlimsollDown
        expr: absent(plimsoll_build_info)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No Plimsoll replica can be scraped, so new pods and PVCs may be refused."}
      - alert: PlimsollUnready
        expr: plimsoll_ready == 0
        for: 3m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll's replica {{ $labels.instance }} is not ready. Its /readyz says why."}
      - alert: PlimsollFailingOpen
        # The API server's own counter. It has no series before the first such call.
        expr: |
          sum by (name) (
            increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]plimsoll[.]dev"}[10m]) > 0
            or apiserver_admission_webhook_fail_open_count{name=~".+[.]plimsoll[.]dev"} > 0
              unless last_over_time(apiserver_admission_webhook_fail_open_count[1h] offset 10m)
          )
        labels: {severity: warning}
        annotations: {summary: "Calls to {{ $labels.name }} failed, and the API server admitted those requests unchecked."}
      - alert: PlimsollErrors
        expr: |
          sum(rate(plimsoll_rejected_total{reason!="handshake"}[5m])) > 0.05
          or sum(rate(plimsoll_rejected_total{reason="handshake"}[5m])) > 0.5
          or sum(rate(plimsoll_findings_total{rule="plimsoll/cannot-judge"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll is refusing requests or cannot check them."}
      - alert: PlimsollSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(plimsoll_request_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "More than 1% of admission requests take Plimsoll longer than 250 ms."}
      - alert: PlimsollCertificateExpiring
        expr: min(plimsoll_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Plimsoll's certificate expires within a week and has not been replaced."}
      - alert: PlimsollCABundleUnpublished
        expr: max(plimsoll_ca_bundle_errors) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Plimsoll cannot publish its CA, so the API server may stop trusting it. Its log says why."}
      - alert: PlimsollPoliciesGone
        # A replica that is not ready has yet to read them.
        expr: |
          min by (resource) (
            plimsoll_resources_in_force{resource=~"policies|rules"} and ignoring (resource) plimsoll_ready == 1
          ) == 0
          and max by (resource) (max_over_time(plimsoll_resources_in_force[1d])) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Plimsoll had {{ $labels.resource }} within the last day, and now has none."}
      - alert: PlimsollCacheStale
        expr: min by (resource) (plimsoll_cache_synced) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll cannot watch {{ $labels.resource }}."}
      - alert: PlimsollPolicyErrors
        expr: max by (source) (plimsoll_policy_errors) > 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Plimsoll has invalid configuration among its {{ $labels.source }}."}
      - alert: PlimsollRegistryFailing
        # A mistyped repository is also unauthorized, so a few failures among many fetches do not count.
        expr: |
          sum by (registry) (rate(plimsoll_registry_fetches_total{result!="ok"}[15m]))
          > sum by (registry) (rate(plimsoll_registry_fetches_total{result="ok"}[15m])) / 2
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.registry }} fails or is slow, so pods of images that are not verified yet are denied."}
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
        annotations: {summary: "The number of objects that {{ $labels.rule }} would deny has risen within the last day."}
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
        annotations: {summary: "No scan has succeeded for three intervals, so the audit metrics are out of date."}
