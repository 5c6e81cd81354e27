rule_files: [../../charts/plimsoll/files/alerts.yaml]
tests:
  - name: a healthy replica fires nothing
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x30}
      - {series: 'plimsoll_rejected_total{reason="handshake"}', values: 0+6x30}
      - {series: 'plimsoll_request_duration_seconds_bucket{le="0.001"}', values: 0+100x30}
      - {series: 'plimsoll_request_duration_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: plimsoll_certificate_expiry_timestamp_seconds, values: 9000000x30}
      - {series: 'plimsoll_cache_synced{resource="jobs"}', values: 1x10 0x3 1x17}
      - {series: 'plimsoll_policy_errors{source="files"}', values: 0x30}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x5 stale}
      - {series: 'plimsoll_rejected_total{reason="busy"}', values: 0+60x30}
      - {series: 'plimsoll_request_duration_seconds_bucket{le="0.25"}', values: 0+90x30}
      - {series: 'plimsoll_request_duration_seconds_bucket{le="1"}', values: 0+100x30}
      - {series: 'plimsoll_request_duration_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: plimsoll_certificate_expiry_timestamp_seconds, values: 500000x30}
      - {series: 'plimsoll_cache_synced{resource="jobs"}', values: 0x30}
      - {series: 'plimsoll_policy_errors{source="files"}', values: 1x30}
    promql_expr_test:
      - expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="PlimsollDown", severity="critical"}', value: 1}
          - {labels: '{alertname="PlimsollErrors", severity="warning"}', value: 1}
          - {labels: '{alertname="PlimsollSlow", severity="warning"}', value: 1}
          - {labels: '{alertname="PlimsollCertificateExpiring", severity="critical"}', value: 1}
          - {labels: '{alertname="PlimsollCacheStale", severity="warning"}', value: 1}
          - {labels: '{alertname="PlimsollPolicyErrors", severity="warning"}', value: 1}
    alert_rule_test:
      - alertname: PlimsollCacheStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, resource: jobs}
            exp_annotations: {summary: Plimsoll cannot watch jobs.}
  - name: a steady or improving cluster fires nothing, nor does a restart of the scanner
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x120}
      - {series: 'plimsoll_audit_findings{instance="a", rule="pss/privileged", action="deny"}', values: 5x30 3x10}
      - {series: 'plimsoll_audit_findings{instance="b", rule="pss/privileged", action="deny"}', values: _x42 3x78}
      - {series: 'plimsoll_audit_findings{instance="b", rule="pdb/overlap", action="warn"}', values: 0+1x120}
      - {series: plimsoll_audit_drain_blockers, values: 0x20 2x30 0x70}
      - {series: plimsoll_audit_interval_seconds, values: 600x120}
      - {series: plimsoll_audit_last_success_timestamp_seconds, values: 0+60x120}
      - {series: 'plimsoll_exception_expiry_timestamp_seconds{exception="far"}', values: 9000000x120}
      - {series: 'plimsoll_exception_expiry_timestamp_seconds{exception="past"}', values: -60x120}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}
  - name: each change of posture fires its alert, and a scanner that is gone is stale
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x120}
      - {series: 'plimsoll_audit_findings{rule="pss/privileged", action="deny", team=""}', values: 0x120}
      - {series: 'plimsoll_audit_findings{rule="pss/privileged", action="deny", team="shop"}', values: _x20 1x100}
      - {series: plimsoll_audit_drain_blockers, values: 1x120}
      - {series: plimsoll_audit_interval_seconds, values: 600x10 stale}
      - {series: plimsoll_audit_last_success_timestamp_seconds, values: 0+60x10 stale}
      - {series: 'plimsoll_exception_expiry_timestamp_seconds{exception="agent"}', values: 500000x120}
    promql_expr_test:
      - expr: count by (alertname, rule, exception) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="PlimsollNewViolations", rule="pss/privileged"}', value: 1}
          - {labels: '{alertname="PlimsollDrainBlocked"}', value: 1}
          - {labels: '{alertname="PlimsollAuditStale"}', value: 1}
          - {labels: '{alertname="PlimsollExceptionExpiring", exception="agent"}', value: 1}
  - name: a restart, a short failure and old or foreign failed calls fire nothing
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x60}
      - {series: 'plimsoll_ready{instance="a"}', values: 1x30 0x2 1x27}
      - {series: 'plimsoll_resources_in_force{instance="a", resource="policies"}', values: 3x30 0x2 2x27}
      - {series: 'plimsoll_resources_in_force{instance="a", resource="rules"}', values: 0x60}
      - {series: 'plimsoll_resources_in_force{instance="a", resource="exceptions"}', values: 5x30 0x30}
      - {series: plimsoll_ca_bundle_errors, values: 0x30 1x2 0x27}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="pods.plimsoll.dev"}', values: 7x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="pods.example.com"}', values: 0+1x60}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 60m, exp_samples: []}
  - name: each silent failure fires its alert
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x60}
      - {series: 'plimsoll_ready{instance="a"}', values: 1x60}
      - {series: 'plimsoll_ready{instance="b"}', values: 0x60}
      - {series: 'plimsoll_resources_in_force{instance="a", resource="policies"}', values: 3x30 0x30}
      - {series: plimsoll_ca_bundle_errors, values: 1x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="pods.plimsoll.dev"}', values: 7x35 8x25}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="advice.plimsoll.dev"}', values: _x36 1x24}
    promql_expr_test:
      - expr: count by (alertname, instance, resource, name) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="PlimsollUnready", instance="b"}', value: 1}
          - {labels: '{alertname="PlimsollPoliciesGone", resource="policies"}', value: 1}
          - {labels: '{alertname="PlimsollCABundleUnpublished"}', value: 1}
          - {labels: '{alertname="PlimsollFailingOpen", name="pods.plimsoll.dev"}', value: 1}
          - {labels: '{alertname="PlimsollFailingOpen", name="advice.plimsoll.dev"}', value: 1}
  - name: a registry that mostly fails fires its alert, and one with a few failures does not
    interval: 1m
    input_series:
      - {series: plimsoll_build_info, values: 1x60}
      - {series: 'plimsoll_registry_fetches_total{registry="down.example.com", result="ok"}', values: 0+5x20 100x40}
      - {series: 'plimsoll_registry_fetches_total{registry="down.example.com", result="unavailable"}', values: 0x20 0+5x40}
      - {series: 'plimsoll_registry_fetches_total{registry="up.example.com", result="ok"}', values: 0+5x60}
      - {series: 'plimsoll_registry_fetches_total{registry="up.example.com", result="unauthorized"}', values: 0+1x60}
      - {series: 'plimsoll_registry_fetches_total{registry="idle.example.com", result="ok"}', values: 3x60}
      - {series: 'plimsoll_registry_fetches_total{registry="idle.example.com", result="slow"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, registry) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="PlimsollRegistryFailing", registry="down.example.com"}', value: 1}
