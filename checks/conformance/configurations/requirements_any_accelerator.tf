resource "aws_spot_fleet_request" "requirements_any_accelerator" {
  iam_fleet_role  = local.role
  target_capacity = 1

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      instance_requirements {
        vcpu_count {
          min = 4
        }
        memory_mib {
          min = 1024
        }
        accelerator_count {
          min = 1
        }
        accelerator_total_memory_mib {
          min = 1024
        }
        total_local_storage_gb {
          min = 10
        }
      }
    }
  }
}
