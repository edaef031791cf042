resource "aws_spot_fleet_request" "requirements_general" {
  iam_fleet_role            = local.role
  target_capacity           = 8192
  target_capacity_unit_type = "memory-mib"

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      instance_requirements {
        cpu_manufacturers                                = ["intel", "amd"]
        instance_generations                             = ["current"]
        excluded_instance_types                          = ["t3.*", "r5.large"]
        bare_metal                                       = "included"
        burstable_performance                            = "included"
        require_hibernate_support                        = true
        spot_max_price_percentage_over_lowest_price      = 60
        on_demand_max_price_percentage_over_lowest_price = 35

        vcpu_count {
          min = 2
          max = 8
        }
        memory_mib {
          min = 2048
          max = 32768
        }
        memory_gib_per_vcpu {
          min = 1.5
          max = 8
        }
        network_interface_count {
          min = 1
          max = 8
        }
        network_bandwidth_gbps {
          min = 0.5
          max = 25
        }
        baseline_ebs_bandwidth_mbps {
          min = 100
          max = 20000
        }
      }
    }
  }
}
