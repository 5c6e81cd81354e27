# A pod and a Deployment of an image that a signer covers.
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "tenant" { type = string }
variable "image" { type = string }

resource "kubernetes_pod_v1" "single" {
  target_state = ["Pending"]
  metadata {
    namespace = var.tenant
    name      = "single"
  }
  spec {
    container {
      image = var.image
      name  = "main"
    }
  }
}

resource "kubernetes_deployment_v1" "managed" {
  wait_for_rollout = false
  metadata {
    namespace = var.tenant
    name      = "managed"
  }
  spec {
    selector { match_labels = { app = "managed" } }
    template {
      metadata { labels = { app = "managed" } }
      spec {
        container {
          image = "registry.example.com/shop/web:signed"
          name  = "main"
        }
      }
    }
  }
}
