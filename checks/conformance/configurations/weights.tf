resource "aws_spot_fleet_request" "weights" {
  iam_fleet_role      = local.role
  target_capacity     = 4
  allocation_strategy = "diversified"

  launch_specification {
    ami               = local.ami
    instance_type     = "m5.large"
    weighted_capacity = 2
  }

  launch_specification {
    ami               = local.ami
    instance_type     = "t3.small"
    weighted_capacity = "0.5"
  }
}
