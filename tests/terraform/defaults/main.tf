# Objects that Plimsoll has defaults for. After an apply, the plan must be empty.
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "namespace" { type = string }

locals {
  image = "example.com/app:1"
  dns   = { k8s-app = "kube-dns" }
}

resource "kubernetes_pod_v1" "typed" {
  target_state = ["Pending"]
  metadata {
    namespace = var.namespace
    name      = "typed"
  }
  spec {
    container {
      image = local.image
      name  = "main"
      resources {
        limits = { cpu = "1" }
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "typed" {
  wait_until_bound = false
  metadata {
    namespace = var.namespace
    name      = "typed"
  }
  spec {
    resources {
      requests = { storage = "2Gi" }
    }
    access_modes = ["ReadWriteOnce"]
  }
}

resource "kubernetes_pod_disruption_budget_v1" "typed" {
  metadata {
    namespace = var.namespace
    name      = "typed"
  }
  spec {
    selector {
      match_labels = { app = "typed" }
    }
    max_unavailable = "50%"
  }
}

resource "kubernetes_deployment_v1" "dns" {
  wait_for_rollout = false
  metadata {
    namespace = "kube-system"
    name      = "coredns"
  }
  spec {
    selector {
      match_labels = local.dns
    }
    template {
      metadata {
        labels = local.dns
      }
      spec {
        container {
          image = "example.com/coredns/coredns:v1.12.0"
          name  = "coredns"
        }
      }
    }
  }
}

resource "kubernetes_manifest" "pod" {
  manifest = {
    kind       = "Pod"
    apiVersion = "v1"
    metadata   = { namespace = var.namespace, name = "manifest", annotations = { team = "shop" } }
    spec       = { containers = [{ image = local.image, name = "main" }] }
  }
}

resource "kubernetes_manifest" "claim" {
  manifest = {
    kind       = "PersistentVolumeClaim"
    apiVersion = "v1"
    metadata   = { namespace = var.namespace, name = "manifest" }
    spec       = { resources = { requests = { storage = "2Gi" } } }
  }
}
