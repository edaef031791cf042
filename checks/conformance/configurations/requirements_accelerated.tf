resource "aws_spot_fleet_request" "requirements_accelerated" {
  iam_fleet_role  = local.role
  target_capacity = 1

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      subnet_id = local.subnets.a

      instance_requirements {
        allowed_instance_types    = ["g4dn.*"]
        accelerator_manufacturers = ["nvidia"]
        accelerator_names         = ["t4", "a10g"]
        accelerator_types         = ["gpu"]
        local_storage             = "required"
        local_storage_types       = ["ssd"]

        vcpu_count {
          min = 2
          max = 8
        }
        memory_mib {
          min = 2048
          max = 32768
        }
        accelerator_count {
          min = 1
          max = 4
        }
        accelerator_total_memory_mib {
          min = 8192
          max = 65536
        }
        total_local_storage_gb {
          min = 100
          max = 900.5
        }
      }
    }
  }
}
