resource "aws_spot_fleet_request" "requirements_open_ended" {
  iam_fleet_role            = local.role
  target_capacity           = 4
  target_capacity_unit_type = "vcpu"

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      instance_requirements {
        vcpu_count {
          min = 2
        }
        memory_mib {
          min = 4096
        }
        memory_gib_per_vcpu {
          min = 2
        }
        network_interface_count {
          min = 1
        }
        baseline_ebs_bandwidth_mbps {
          max = 20000
        }
        accelerator_count {
          max = 0
        }
      }
    }
  }
}
