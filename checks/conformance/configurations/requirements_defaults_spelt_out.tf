resource "aws_spot_fleet_request" "requirements_defaults_spelt_out" {
  iam_fleet_role            = local.role
  target_capacity           = 2
  target_capacity_unit_type = "units"

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      instance_requirements {
        bare_metal                                       = "excluded"
        burstable_performance                            = "excluded"
        local_storage                                    = "included"
        spot_max_price_percentage_over_lowest_price      = 100
        on_demand_max_price_percentage_over_lowest_price = 20

        vcpu_count {
          min = 2
          max = 8
        }
        memory_mib {
          min = 2048
          max = 32768
        }
      }
    }
  }
}
