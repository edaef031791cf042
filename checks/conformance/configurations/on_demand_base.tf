resource "aws_spot_fleet_request" "on_demand_base" {
  iam_fleet_role                = local.role
  target_capacity               = 3
  on_demand_target_capacity     = 1
  on_demand_allocation_strategy = "prioritized"
  on_demand_max_total_price     = "1.50"

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      instance_type = "m5.large"
      priority      = 1
    }
  }
}
