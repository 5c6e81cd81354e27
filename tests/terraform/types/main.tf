# One resource of each type that `check` reads in a plan. The plan's objects must equal the stored ones.
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "namespace" { type = string }

locals {
  image = "example.com/app:1"
}

resource "kubernetes_deployment_v1" "everything" {
  metadata {
    name      = "everything"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    replicas = 2
    strategy {
      rolling_update {
        max_surge       = "50%"
        max_unavailable = "0"
      }
    }
    selector {
      match_labels = { app = "everything" }
    }
    template {
      metadata {
        labels      = { app = "everything" }
        annotations = { "example.com/snake_case" = "1" }
      }
      spec {
        host_network                    = true
        host_pid                        = true
        service_account_name            = "web"
        automount_service_account_token = false
        node_selector                   = { "example.com/node_pool" = "a" }
        image_pull_secrets { name = "pull" }
        readiness_gate { condition_type = "example.com/ready" }
        host_aliases {
          ip        = "192.0.2.1"
          hostnames = ["db"]
        }
        dns_config {
          option {
            name  = "ndots"
            value = "3"
          }
        }
        security_context {
          fs_group            = 0
          supplemental_groups = [5]
          seccomp_profile {}
          sysctl {
            name  = "kernel.sem"
            value = "1"
          }
        }
        toleration {
          key                = "node-role.kubernetes.io/control-plane"
          operator           = "Exists"
          effect             = "NoExecute"
          toleration_seconds = 30
        }
        topology_spread_constraint {
          topology_key = "zone"
          label_selector {
            match_labels = { app = "everything" }
          }
        }
        affinity {
          node_affinity {
            required_during_scheduling_ignored_during_execution {
              node_selector_term {
                match_expressions {
                  key      = "zone"
                  operator = "In"
                  values   = ["a"]
                }
              }
            }
          }
          pod_anti_affinity {
            required_during_scheduling_ignored_during_execution {
              topology_key = "zone"
              label_selector {
                match_labels = { app = "everything" }
              }
            }
            preferred_during_scheduling_ignored_during_execution {
              weight = 1
              pod_affinity_term { topology_key = "zone" }
            }
          }
        }
        init_container {
          name  = "init"
          image = "example.com/init:latest"
          security_context { privileged = true }
        }
        container {
          name  = "app"
          image = local.image
          args  = ["--fast"]
          port {
            container_port = 80
            host_port      = 80
            host_ip        = "127.0.0.1"
          }
          env {
            name  = "PLAIN"
            value = "1"
          }
          env {
            name = "NODE"
            value_from {
              field_ref { field_path = "spec.nodeName" }
            }
          }
          env_from {
            config_map_ref { name = "settings" }
          }
          resources {
            requests = { cpu = "100m" }
            limits   = { memory = "64Mi" }
          }
          liveness_probe {
            http_get {
              host = "db"
              path = "/"
              port = 80
              http_header {
                name  = "A"
                value = "b"
              }
            }
          }
          readiness_probe {
            tcp_socket { port = "http" }
          }
          startup_probe {
            grpc { port = 90 }
          }
          lifecycle {
            pre_stop {
              exec { command = ["sleep"] }
            }
          }
          security_context {
            run_as_user = 0
            capabilities {
              add  = ["NET_ADMIN"]
              drop = ["ALL"]
            }
            se_linux_options { type = "spc_t" }
          }
          volume_mount {
            name       = "host"
            mount_path = "/host"
            read_only  = true
          }
        }
        volume {
          name = "host"
          host_path { path = "/var" }
        }
        volume {
          name = "scratch"
          empty_dir {}
        }
        volume {
          name = "settings"
          config_map {
            name         = "settings"
            default_mode = "0440"
            items {
              key  = "a"
              path = "a"
            }
          }
        }
        volume {
          name = "secret"
          secret { secret_name = "secret" }
        }
        volume {
          name = "share"
          nfs {
            server = "nfs"
            path   = "/"
          }
        }
        volume {
          name = "token"
          projected {
            sources {
              service_account_token { path = "token" }
            }
          }
        }
        volume {
          name = "temporary"
          ephemeral {
            volume_claim_template {
              spec {
                access_modes = ["ReadWriteOnce"]
                resources {
                  requests = { storage = "1Gi" }
                }
              }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_deployment" "older" {
  metadata {
    name      = "older"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    selector {
      match_labels = { app = "older" }
    }
    template {
      metadata {
        labels = { app = "older" }
      }
      spec {
        container {
          name  = "app"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "db" {
  metadata {
    name      = "db"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    replicas     = 0
    service_name = "db"
    selector {
      match_labels = { app = "db" }
    }
    template {
      metadata {
        labels = { app = "db" }
      }
      spec {
        container {
          name  = "app"
          image = local.image
        }
      }
    }
    volume_claim_template {
      metadata { name = "data" }
      spec {
        access_modes       = ["ReadWriteOnce"]
        storage_class_name = "slow"
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
}

resource "kubernetes_daemon_set_v1" "agent" {
  metadata {
    name      = "agent"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    selector {
      match_labels = { app = "agent" }
    }
    template {
      metadata {
        labels = { app = "agent" }
      }
      spec {
        container {
          name  = "app"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_replication_controller_v1" "legacy" {
  metadata {
    name      = "legacy"
    namespace = var.namespace
  }
  spec {
    replicas = 0
    selector = { app = "legacy" }
    template {
      metadata {
        labels = { app = "legacy" }
      }
      spec {
        container {
          name  = "app"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "once" {
  metadata {
    name      = "once"
    namespace = var.namespace
  }
  wait_for_completion = false
  spec {
    backoff_limit              = 0
    ttl_seconds_after_finished = 600
    template {
      metadata {
        labels = { app = "once" }
      }
      spec {
        restart_policy = "Never"
        host_ipc       = true
        container {
          name  = "app"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "nightly" {
  metadata {
    name      = "nightly"
    namespace = var.namespace
  }
  spec {
    schedule = "0 0 1 1 *"
    timezone = "UTC"
    job_template {
      metadata {}
      spec {
        template {
          metadata {
            labels = { app = "nightly" }
          }
          spec {
            restart_policy = "Never"
            host_ipc       = true
            container {
              name  = "app"
              image = local.image
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_pod_v1" "bare" {
  metadata {
    name      = "bare"
    namespace = var.namespace
  }
  target_state = ["Pending"]
  spec {
    automount_service_account_token = false
    dynamic "container" {
      for_each = ["app"]
      content {
        name  = container.value
        image = local.image
        security_context {}
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "everything" {
  metadata {
    name      = "everything"
    namespace = var.namespace
  }
  spec {
    min_available = 2
    selector {
      match_labels = { app = "everything" }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "older" {
  metadata {
    name      = "older"
    namespace = var.namespace
  }
  spec {
    max_replicas = 3
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "older"
    }
    metric {
      type = "Resource"
      resource {
        name = "cpu"
        target {
          type                = "Utilization"
          average_utilization = 50
        }
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "data" {
  metadata {
    name      = "data"
    namespace = var.namespace
  }
  wait_until_bound = false
  spec {
    access_modes       = ["ReadWriteMany"]
    storage_class_name = "slow"
    resources {
      requests = { storage = "50Gi" }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "local" {
  metadata {
    name = "${var.namespace}-local"
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    capacity           = { storage = "1Gi" }
    storage_class_name = "unused"
    persistent_volume_source {
      host_path { path = "/data" }
    }
  }
}

resource "kubernetes_storage_class_v1" "class" {
  metadata {
    name = "${var.namespace}-class"
  }
  storage_provisioner = "example.com/disk"
  parameters          = { disk_type = "ssd" }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    type         = "NodePort"
    selector     = { app = "everything" }
    external_ips = ["192.0.2.2"]
    port {
      port        = 80
      target_port = 8080
      node_port   = 31987
    }
  }
}

resource "kubernetes_ingress_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    tls {
      hosts       = ["other.example.com"]
      secret_name = "tls"
    }
    rule {
      host = "web.example.com"
      http {
        path {
          path = "/"
          backend {
            service {
              name = "web"
              port { number = 80 }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "settings"
    namespace = var.namespace
  }
  data = { snake_case = "a" }
}

resource "kubernetes_service_account_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  image_pull_secret { name = "pull" }
  secret { name = "secret" }
}

resource "kubernetes_limit_range_v1" "limits" {
  metadata {
    name      = "limits"
    namespace = var.namespace
  }
  spec {
    limit {
      type = "PersistentVolumeClaim"
      max  = { storage = "100Gi" }
    }
  }
}

resource "kubernetes_namespace_v1" "further" {
  metadata {
    name = "${var.namespace}-further"
  }
}

resource "kubernetes_role_v1" "all" {
  metadata {
    name      = "all"
    namespace = var.namespace
  }
  rule {
    api_groups = ["*"]
    resources  = ["*"]
    verbs      = ["*"]
  }
}

resource "kubernetes_cluster_role_v1" "reader" {
  metadata {
    name = "${var.namespace}-reader"
  }
  rule {
    non_resource_urls = ["/metrics"]
    verbs             = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "admins" {
  metadata {
    name      = "admins"
    namespace = var.namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "cluster-admin"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "web"
    namespace = var.namespace
  }
}

resource "kubernetes_cluster_role_binding_v1" "anyone" {
  metadata {
    name = "${var.namespace}-anyone"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "${var.namespace}-reader"
  }
  subject {
    kind = "Group"
    name = "system:unauthenticated"
  }
}

resource "kubernetes_manifest" "manifest" {
  manifest = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "manifest", namespace = var.namespace }
    spec = {
      automountServiceAccountToken = false
      hostPID                      = "true"
      containers                   = [{ name = "app", image = local.image }]
    }
  }
}
