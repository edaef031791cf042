resource "aws_spot_fleet_request" "rebalance" {
  iam_fleet_role      = local.role
  target_capacity     = 2
  allocation_strategy = "capacityOptimized"

  spot_maintenance_strategies {
    capacity_rebalance {
      replacement_strategy = "launch"
    }
  }

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}
