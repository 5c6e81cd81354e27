apiVersion: v2
name: plimsoll
description: An admission webhook for pod security, PodDisruptionBudgets, PVC defaults and DNS
type: application
version: 0.3.0
appVersion: 0.3.0
# matchConditions, which keep unrelated writes working while Plimsoll is down, are stable from 1.30.
kubeVersion: ">=1.30.0-0"
