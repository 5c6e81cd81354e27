# Resources with values that are known only after apply. This is only planned.
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "namespace" { type = string }

resource "terraform_data" "later" {
  input = { flag = true, text = "a", count = 2 }
}

locals {
  later = terraform_data.later.output
}

resource "kubernetes_pod_v1" "read" {
  metadata {
    name      = "read"
    namespace = var.namespace
  }
  spec {
    host_pid = true
    container {
      name  = "app"
      image = "example.com/app:1"
      security_context { privileged = local.later.flag }
    }
  }
}

resource "kubernetes_pod_v1" "unread" {
  metadata {
    name      = "unread"
    namespace = var.namespace
  }
  spec {
    container {
      name  = "app"
      image = local.later.text
      args  = [local.later.text]
    }
  }
}

resource "kubernetes_deployment_v1" "computed" {
  metadata {
    name      = "computed"
    namespace = var.namespace
  }
  spec {
    replicas = local.later.count
    selector {
      match_labels = { app = "computed" }
    }
    template {
      metadata {
        labels = { app = "computed" }
      }
      spec {
        container {
          name  = "app"
          image = "example.com/app:1"
        }
      }
    }
  }
}

resource "kubernetes_pod_v1" "dynamic" {
  metadata {
    name      = "dynamic"
    namespace = var.namespace
  }
  spec {
    dynamic "container" {
      for_each = split(",", local.later.text)
      content {
        name  = container.value
        image = "example.com/app:1"
      }
    }
  }
}

resource "kubernetes_secret_v1" "other" {
  metadata {
    name      = "other"
    namespace = var.namespace
  }
  data = { password = "hunter2" }
}

variable "account" {
  type    = string
  default = null
}

resource "kubernetes_namespace_v1" "own" {
  metadata {
    name = "own"
  }
}

resource "kubernetes_pod_v1" "resolved" {
  metadata {
    name      = "resolved"
    namespace = kubernetes_namespace_v1.own.id
  }
  spec {
    node_name = var.account
    container {
      name  = "app"
      image = "example.com/app:1"
    }
  }
}
